import { isTerminal, isTerminalOrInterrupted, type TaskState } from '../../a2a/model/a2a-types.ts';
import { isQuarantined, type StoredBucket, type TaskRow } from './rows.ts';

/** Where a task has been put. Its filing and its state together decide its bucket. */
export type Filing = 'inbox' | 'requests' | 'sent' | { snoozedUntil: number };

export function filingOf(task: TaskRow): Filing {
  if (task.direction === 'outgoing') return 'sent';
  if (isQuarantined(task)) return 'requests';
  return task.snoozedUntil === null ? 'inbox' : { snoozedUntil: task.snoozedUntil };
}

export function bucketOf(state: TaskState, filing: Filing): StoredBucket {
  if (filing === 'sent')
    return isTerminalOrInterrupted(state) && !isTerminal(state) ? 'sent-waiting' : 'sent';
  if (isTerminal(state)) return filing === 'requests' ? 'dismissed' : 'done';
  if (filing === 'requests') return 'requests';
  if (filing !== 'inbox') return 'snoozed';
  return isTerminalOrInterrupted(state) ? 'asked' : 'waiting';
}
