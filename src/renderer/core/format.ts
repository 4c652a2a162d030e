import { DAY, HOUR, MINUTE, SECOND } from '../../shared/clock.ts';

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const WEEKDAY = new Intl.DateTimeFormat(undefined, { weekday: 'short' });
const DAY_OF_YEAR = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short' });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

const midnight = (at: number): number => new Date(at).setHours(0, 0, 0, 0);
const daysFromToday = (at: number): number => Math.round((midnight(at) - midnight(Date.now())) / DAY);

export function formatDate(at: number): string {
  return (Math.abs(daysFromToday(at)) < 180 ? DAY_OF_YEAR : DATE).format(at);
}

/** The shortest form: the time for today, the weekday for this week, else the date. */
export function formatBrief(at: number): string {
  const days = Math.abs(daysFromToday(at));
  if (days === 0) return CLOCK.format(at);
  return days < 7 ? WEEKDAY.format(at) : formatDate(at);
}

export function formatMoment(at: number): string {
  return daysFromToday(at) === 0 ? CLOCK.format(at) : `${formatBrief(at)}, ${CLOCK.format(at)}`;
}

/** As a `datetime-local` field writes it. */
export const asDateTimeField = (at: number): string =>
  new Date(at).toLocaleString('sv').slice(0, 16).replace(' ', 'T');

export function formatDuration(ms: number): string {
  if (ms < SECOND) return `${Math.round(ms)} ms`;
  if (ms < MINUTE) return `${Math.round(ms / SECOND)} s`;
  if (ms < HOUR) return `${Math.round(ms / MINUTE)} min`;
  return ms < 2 * DAY ? `${Number((ms / HOUR).toFixed(1))} h` : `${Math.round(ms / DAY)} days`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}
