// Reads a time to come as people type it, such as `friday`, `in 3 days` or `16 Aug 14:00`.
import { parseDateTime } from './date-time.ts';
import { parseDuration } from './duration.ts';
import { dayStart, parseNumericDate } from './numeric-date.ts';
import { parseTimeOfDay } from './time-of-day.ts';

const WEEKDAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ');
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);

export const NUMERIC_DATE = /\d{1,4}[-/.]\d\d?[-/.]\d{1,4}/;
const DAY_OF_MONTH = String.raw`(\d\d?)(?:st|nd|rd|th|\.)?`;
const WORDED_DATE = new RegExp(
  `^(?:${DAY_OF_MONTH} (?:of )?([a-z]+)\\.?|([a-z]+)\\.? ${DAY_OF_MONTH})(?: (\\d{4}))?$`,
);

const indexIn = (names: string[], word: string): number =>
  word.length < 3 ? -1 : names.findIndex((name) => name.startsWith(word));

/** A weekday is the coming one, and never today. With `next`, it is in the week that starts on the coming Monday. */
function daysUntil(text: string, now: Date): number {
  const today = (now.getDay() + 6) % 7;
  const weekday = indexIn(WEEKDAYS, text.replace(/^(?:next|this) /, ''));
  if (text === 'next week') return 7 - today;
  if (weekday < 0) return ['today', 'tomorrow'].indexOf(text);
  return text.startsWith('next ') ? 7 - today + weekday : (weekday - today + 7) % 7 || 7;
}

/** With no year, it is the next such date. */
function parseWordedDate(text: string, now: Date): number | undefined {
  const [, dayFirst, monthLast, monthFirst = '', dayLast, year] = WORDED_DATE.exec(text) ?? [];
  const [month, day] = [indexIn(MONTHS, monthLast ?? monthFirst) + 1, Number(dayFirst ?? dayLast)];
  if (year) return dayStart(Number(year), month, day);
  const isPast = new Date(now.getFullYear(), month - 1, day + 1) <= now;
  return dayStart(now.getFullYear() + Number(isPast), month, day);
}

function parseDay(text: string, now: Date): number | undefined {
  const ahead = daysUntil(text, now);
  if (ahead >= 0) return new Date(now).setDate(now.getDate() + ahead);
  return NUMERIC_DATE.exec(text)?.[0] === text ? parseNumericDate(text) : parseWordedDate(text, now);
}

function parseLapse(text: string, now: Date): number | undefined {
  const lapse = text.replace(/^(?:in |\+)/, '').replace(/^an? /, '1 ');
  const [, months] = /^(\d\d?) ?mo(?:nths?)?$/.exec(lapse) ?? [];
  if (months) {
    const month = now.getMonth() + Number(months);
    const lastDay = new Date(now.getFullYear(), month + 1, 0).getDate();
    return new Date(now).setMonth(month, Math.min(now.getDate(), lastDay));
  }
  const ms = parseDuration(lapse);
  return ms === undefined ? undefined : now.getTime() + ms;
}

const parseTime = (text: string): number | undefined =>
  parseTimeOfDay(text.replace(/^at /, '').replace(/(?<=:\d\d):[0-5]\d$/, ''));

const atTime = (day: number | undefined, minutes: number | undefined): number | undefined =>
  day === undefined || minutes === undefined ? undefined : new Date(day).setHours(0, minutes, 0, 0);

/** Times are in this computer's zone, unless they have an offset. */
export function parseMoment(rawInput: string, hourOfBareDay: number, now: Date): number | undefined {
  const text = rawInput
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll(/[\s,]+/g, ' ')
    .trim()
    .replace(/^on /, '');
  const exact = parseLapse(text, now) ?? parseDateTime(text.replace(/([t ]\d\d:\d\d)(?=z|[+-])/, '$1:00'));
  if (exact !== undefined) return exact;

  // A bare number could be an hour, a day of the month or a count of days.
  const timeAlone = /^\d+(?:\.\d+)?$/.test(text) ? undefined : parseTime(text);
  const today = atTime(now.getTime(), timeAlone);
  if (today !== undefined)
    return today > now.getTime() ? today : atTime(parseDay('tomorrow', now), timeAlone);

  const words = text.replace(/(?<=\d)t(?=\d)/, ' ').split(' ');
  for (let length = Math.min(words.length, 4); length > 0; length--) {
    const time = words.slice(length).join(' ');
    const at = atTime(
      parseDay(words.slice(0, length).join(' '), now),
      time ? parseTime(time) : hourOfBareDay * 60,
    );
    if (at !== undefined) return at;
  }
  return undefined;
}
