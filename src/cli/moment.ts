// Reads the time that an option such as `--until` names.
import { parseDateTime } from '../shared/date-time.ts';
import { IntrayError } from '../shared/errors.ts';
import { parseTimeOfDay } from '../shared/time-of-day.ts';
import { parseDuration } from './values.ts';

export const MOMENT_FORMS = '3d, friday, "tomorrow 9:00", 2027-08-16 or "2027-08-16 14:00"';

const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];

/** A weekday is the next one, and never today. */
function dayNamed(word: string, now: Date): Date | undefined {
  if (parseDateTime(`${word}T00:00:00Z`) !== undefined) return new Date(`${word}T12:00`);
  const weekday = word.length < 3 ? -1 : WEEKDAYS.findIndex((name) => name.startsWith(word));
  const ahead = weekday < 0 ? ['today', 'tomorrow'].indexOf(word) : (weekday - now.getDay() + 7) % 7 || 7;
  return ahead < 0 ? undefined : new Date(now.getFullYear(), now.getMonth(), now.getDate() + ahead, 12);
}

function parseMoment(text: string, hourOfBareDay: number, now: Date): number | undefined {
  const ms = parseDuration(text.replace(/^(?:in |\+)/, ''));
  if (ms !== undefined) return now.getTime() + ms;
  const exact = parseDateTime(text.replace(/([t ]\d\d:\d\d)(?=z|[+-])/, '$1:00'));
  if (exact !== undefined) return exact;

  // A bare number could be an hour, a day of the month or a count of days.
  const timeAlone = /^\d+(?:\.\d+)?$/.test(text) ? undefined : parseTimeOfDay(text);
  if (timeAlone !== undefined) {
    const today = new Date(now).setHours(0, timeAlone, 0, 0);
    return today > now.getTime() ? today : dayNamed('tomorrow', now)?.setHours(0, timeAlone, 0, 0);
  }
  const [, day = '', time] = /^(\d{4}-\d\d-\d\d|[a-z]+)(?:(?:t|,? (?:at )?)(.+))?$/.exec(text) ?? [];
  const minutes = time ? parseTimeOfDay(time.replace(/(?<=:\d\d):[0-5]\d$/, '')) : hourOfBareDay * 60;
  return minutes === undefined ? undefined : dayNamed(day, now)?.setHours(0, minutes, 0, 0);
}

/** Times are in this computer's zone, unless they have an offset. */
export function moment(flag: string, rawInput: string, hourOfBareDay: number, now = new Date()): number {
  const text = rawInput.normalize('NFKC').trim().toLowerCase().replaceAll(/\s+/g, ' ');
  const at = parseMoment(text, hourOfBareDay, now);
  if (at !== undefined) return at;
  throw new IntrayError(
    'invalid_params',
    `${flag} takes a time such as ${MOMENT_FORMS}, not "${rawInput}".`,
    { field: flag },
  );
}
