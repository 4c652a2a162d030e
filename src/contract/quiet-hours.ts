// The `quietHours` setting, which is text such as `22:00-07:00` or `22:00-07:00 Europe/Berlin`.
import { z } from 'zod';
import { formatTimeOfDay, parseTimeOfDay } from '../shared/time-of-day.ts';

function canonicalZone(timeZone: string): string | undefined {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

const TIME = String.raw`\d[\d:.]*(?: ?[ap]\.?m\.?(?![a-z]))?`;
const RANGE = new RegExp(String.raw`^(${TIME}) ?(?:\p{Pd}|to) ?(${TIME})(?: (.+))?$`, 'iu');

export const quietHours = z
  .string()
  .max(100)
  .transform((rawInput, context) => {
    function refuse(message: string): never {
      context.addIssue({ code: 'custom', message });
      return z.NEVER;
    }
    const [, start = '', end = '', zone] =
      RANGE.exec(rawInput.normalize('NFKC').trim().replaceAll(/\s+/g, ' ')) ?? [];
    const from = parseTimeOfDay(start);
    const to = parseTimeOfDay(end);
    if (from === undefined || to === undefined) return refuse('give a start and an end, such as 22:00-07:00');
    // "10-7" nearly always means 10 pm, and would otherwise silence the whole day.
    if (/^(?:[1-9]|1[01])$/.test(start) && (from > to || /m/i.test(end)))
      return refuse(`say whether it starts at ${start}am or ${start}pm`);
    if (from === to) return refuse('give an end that differs from the start');
    const timeZone = zone && canonicalZone(zone);
    if (zone && !timeZone) return refuse(`"${zone}" is not a time zone; give one such as Europe/Berlin`);
    return joinQuietHours({ from: formatTimeOfDay(from), to: formatTimeOfDay(to), timeZone });
  });

/** The times are as `07:30`, so they compare as text. With no zone, they are in the computer's. */
export interface QuietRange {
  from: string;
  to: string;
  timeZone: string | undefined;
}

export const joinQuietHours = ({ from, to, timeZone }: QuietRange): string =>
  `${from}-${to}${timeZone ? ` ${timeZone}` : ''}`;

export const splitQuietHours = (setting: string): QuietRange => ({
  from: setting.slice(0, 5),
  to: setting.slice(6, 11),
  timeZone: setting.slice(12) || undefined,
});
