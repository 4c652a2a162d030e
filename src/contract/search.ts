import { z } from 'zod';
import { type Page, procedure } from './procedure.ts';
import { paging, type TaskSummary } from './tasks.ts';

export interface SearchHit extends TaskSummary {
  /** The task's newest matching entry. Hits are sorted by it. */
  entry: number;
  /** One line around the match, with the matches as UTF-16 `[start, end)` offsets into it. */
  passage: { text: string; marks: [number, number][] };
}

export interface SearchPage extends Page<SearchHit> {
  /** Why nothing can match, such as a date that reads two ways. Show it in place of "no results". */
  problem?: string;
}

/** What may follow `is:`. */
export const SEARCH_STATES = [
  'unread',
  'read',
  'open',
  'waiting',
  'asked',
  'snoozed',
  'draft',
  'request',
  'flagged',
  'done',
  'sent',
  'working',
  'completed',
  'declined',
  'canceled',
  'failed',
] as const;

export const searchProcedures = {
  /** Newest first. Words, "phrases", `from:`, `agent:`, `label:`, `priority:`, `is:`, `has:file`, `before:` and `after:`. */
  'search.tasks': procedure('scoped', paging.extend({ query: z.string() })).returns<SearchPage>(),
};
