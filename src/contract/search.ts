import { z } from 'zod';
import { type Page, procedure } from './procedure.ts';
import { paging, type TaskSummary } from './tasks.ts';

export interface SearchHit extends TaskSummary {
  /** The text around the match, with the matches as UTF-16 `[start, end)` offsets into it. */
  passage: { text: string; marks: [number, number][] };
}

export const searchProcedures = {
  /** Newest first. Words, "phrases", `from:`, `agent:`, `is:`, `has:file`, `before:` and `after:`. */
  'search.tasks': procedure('scoped', paging.extend({ query: z.string() })).returns<Page<SearchHit>>(),
};
