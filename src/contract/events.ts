import type { AnswerKind, TaskSummary } from './tasks.ts';

export type Topic =
  | 'tasks'
  | 'agents'
  | 'contacts'
  | 'settings'
  | 'status'
  | 'deliveries'
  | 'devices'
  | 'refusals'
  | 'responders'
  | 'rules'
  | 'unsent'
  | 'savedSearches'
  | 'savedReplies';

/** What the service tells the owner's window and CLI. Local agents get none of it. */
export type OwnerEvent =
  /** One event covers several changes. `taskIds` is null when there are too many to list. */
  | { type: 'changed'; topics: Topic[]; taskIds: string[] | null }
  /** Mail that deserves a notification, never from Requests or in quiet hours. `latest` is the newest of `count`, high priority first. */
  | { type: 'arrived'; count: number; latest: TaskSummary }
  /** In quiet hours, a program on this computer waits for the owner. It may be shown there, with no sound. */
  | { type: 'arrived-quietly'; count: 1; latest: TaskSummary }
  /** At most once a day, and only while some are. */
  | { type: 'requests-waiting'; count: number }
  /** A pending answer was not sent, because the sender wrote again or the task ended. */
  | { type: 'answer-held'; kind: AnswerKind; task: TaskSummary }
  | { type: 'progress'; job: 'backup' | 'restore' | 'export'; done: number; total: number };
