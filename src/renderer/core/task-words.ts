// How a task's state and its sender are put to the owner.
import type { Sender, TaskSummary } from '../../contract/tasks.ts';
import { isTerminal, type TaskState } from '../../a2a/model/a2a-types.ts';
import { senderName } from '../../shared/owner-text.ts';
import { formatMoment } from './format.ts';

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

export const isOutgoing = (task: TaskSummary): boolean => task.direction === 'outgoing';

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
  // In an outgoing task the owner is the caller, so the labels are reversed.
  if (isOutgoing(task) && task.state === 'submitted') return STATES['input-required'];
  if (isOutgoing(task) && task.state === 'input-required') return STATES.submitted;
  return STATES[task.state];
}

export function nameOf({ kind, name, statedName }: Pick<Sender, 'kind' | 'name' | 'statedName'>): string {
  return senderName({ name: kind === 'anonymous' ? 'Anonymous' : name, statedName });
}
