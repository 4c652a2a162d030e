// Reads the time that an option such as `--until` names.
import { IntrayError } from '../shared/errors.ts';
import { NUMERIC_DATE, parseMoment } from '../shared/moment.ts';

export const MOMENT_FORMS = '3d, friday, "tomorrow 9:00", "16 Aug" or "2027-08-16 14:00"';

export function moment(flag: string, rawInput: string, hourOfBareDay: number, now = new Date()): number {
  const at = parseMoment(rawInput, hourOfBareDay, now);
  if (at !== undefined) return at;
  const isYearLast = /^\d\d?\D/.test(NUMERIC_DATE.exec(rawInput)?.[0] ?? '');
  const advice = isYearLast ? ' Write the year first, so that the day and the month cannot be mixed up.' : '';
  throw new IntrayError(
    'invalid_params',
    `${flag} takes a time such as ${MOMENT_FORMS}, not "${rawInput}".${advice}`,
    { field: flag },
  );
}
