import { DAY, HOUR, MINUTE, SECOND } from './clock.ts';

const UNITS: [RegExp, number][] = [
  [/^s(?:ec(?:ond)?s?)?$/, SECOND],
  [/^m(?:in(?:ute)?s?)?$/, MINUTE],
  [/^h(?:(?:ou)?rs?)?$/, HOUR],
  [/^d(?:ays?)?$/, DAY],
  [/^w(?:eeks?)?$/, 7 * DAY],
];

/** The milliseconds in lower-case text such as `90s` or `1.5 hours`. */
export function parseDuration(clean: string): number | undefined {
  if (clean === '0') return 0;
  const [, amount, unit = ''] = /^(\d{1,6}(?:\.\d+)?)\s*([a-z]+)$/.exec(clean) ?? [];
  const size = UNITS.find(([name]) => name.test(unit))?.[1];
  return size && Math.round(Number(amount) * size);
}
