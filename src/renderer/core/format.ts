import type { Sender, TaskSummary } from '../../contract/tasks.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../shared/clock.ts';
import { isTerminal, type TaskState } from '../../a2a/model/a2a-types.ts';
import { senderName } from '../../shared/owner-text.ts';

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

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad';

export interface StatusLabel {
  label: string;
  tone: Tone;
}

export const STATES: Record<TaskState, StatusLabel> = {
  submitted: { label: 'Waiting for you', tone: 'accent' },
  working: { label: 'In progress', tone: 'accent' },
  'input-required': { label: 'Waiting for them', tone: 'neutral' },
  'auth-required': { label: 'Needs sign-in', tone: 'warn' },
  completed: { label: 'Answered', tone: 'good' },
  failed: { label: 'Failed', tone: 'bad' },
  canceled: { label: 'Canceled', tone: 'neutral' },
  rejected: { label: 'Declined', tone: 'neutral' },
};

export const isOutbound = (task: TaskSummary): boolean => task.direction === 'outgoing';

/** A task's state in the owner's words. */
export function statusLabelOf(task: TaskSummary): StatusLabel {
  if (task.sending) return { label: 'Sending', tone: 'neutral' };
  if (task.local && task.state === 'canceled') return { label: 'Withdrawn', tone: 'neutral' };
  if (task.local && task.state === 'failed') return { label: 'Not answered', tone: 'neutral' };
  if (task.bucket === 'requests') return { label: 'Request', tone: 'warn' };
  if (task.bucket === 'snoozed' && task.snoozedUntil)
    return { label: `Until ${formatMoment(task.snoozedUntil)}`, tone: 'neutral' };
  if (task.reminder?.isDue && task.outbox !== 'stuck') return { label: 'No answer', tone: 'warn' };
  if (task.outbox === 'review') return { label: 'Needs your approval', tone: 'accent' };
  if (task.outbox === 'stuck') return { label: 'Stuck', tone: 'bad' };
  if (task.outbox === 'queued' && !isTerminal(task.state)) return { label: 'In the outbox', tone: 'warn' };
  // In an outbound task the owner is the caller, so the labels are reversed.
  if (isOutbound(task) && task.state === 'submitted') return STATES['input-required'];
  if (isOutbound(task) && task.state === 'input-required') return STATES.submitted;
  return STATES[task.state];
}

export function nameOf({ kind, name, statedName }: Pick<Sender, 'kind' | 'name' | 'statedName'>): string {
  return senderName({ name: kind === 'anonymous' ? 'Anonymous' : name, statedName });
}
