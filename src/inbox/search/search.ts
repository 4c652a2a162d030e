import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Actor, ParsedInput } from '../../contract/api.ts';
import { IntrayError } from '../../shared/errors.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { MatchCount } from '../../contract/saved-searches.ts';
import type { SearchHit, SearchPage } from '../../contract/search.ts';
import type { HandlerContext, Handlers } from '../core/handlers.ts';
import { grantOn } from '../tasks/rights.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Store } from '../../sqlite/store.ts';
import { isCleared, taskById, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import { readSummary } from '../tasks/views.ts';
import { startIndexing } from './indexer.ts';
import { FIRST_PAGE, findMatches, type Match } from './matches.ts';
import { passageOf } from './passage.ts';
import { asksForNothing, parseQuery } from './query.ts';
import type { TaskListener } from '../tasks/changes.ts';

/** A search that takes longer than this lets other work run, and then carries on. */
const SLICE_MS = 8;
const TASK_ID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

export type CountMatches = (query: string, context: HandlerContext) => Promise<MatchCount>;

type Found = Pick<SearchHit, 'entry' | 'passage'> & { taskSeq: number };

function newestOf(cursor: string | undefined): number {
  if (!cursor) return FIRST_PAGE;
  if (/^\d{1,15}$/.test(cursor)) return Number(cursor);
  throw new IntrayError('invalid_params', 'cursor is not one that an earlier page gave.', {
    field: 'cursor',
  });
}

function mayRead(store: Store, actor: Actor, task: TaskRow | undefined): task is TaskRow {
  if (!task) return false;
  return actor.kind === 'owner' || (isCleared(task) && grantOn(store, task.agentId) !== 'none');
}

function findPastedId(store: Store, actor: Actor, rawInput: string): Found | undefined {
  const id = rawInput.trim().toLowerCase();
  const task = TASK_ID.test(id) ? taskById(store, id) : undefined;
  if (!mayRead(store, actor, task)) return undefined;
  const entry = store.sql<number>('SELECT max(seq) FROM entries WHERE taskSeq = ?').pluck().get(task.seq);
  return { taskSeq: task.seq, entry: entry ?? 0, passage: passageOf(task.preview, []) };
}

export function createSearch(core: TaskCore): {
  handlers: Handlers<'search.tasks'>;
  countMatches: CountMatches;
  taskListener: TaskListener;
} {
  const { store, clock } = core;
  const { index, taskListener } = startIndexing(core);
  // Outside a transaction, each of the many small reads would take and drop a file lock.
  const inOneRead = store.db.transaction((work: () => unknown) => work()) as <Result>(
    work: () => Result,
  ) => Result;

  /** Tasks are read last, since one may have been quarantined or deleted during a pause. */
  const readHits = (actor: Actor, found: Found[]): SearchHit[] =>
    inOneRead(() =>
      found.flatMap(({ taskSeq, ...hit }) => {
        const task = taskBySeq(store, taskSeq);
        return mayRead(store, actor, task) ? [{ ...readSummary(store, task), ...hit }] : [];
      }),
    );

  /** Goes on until the matches run out or `visit` returns false. */
  async function visitInSlices(
    matches: Iterator<Match | null, undefined>,
    signal: AbortSignal | undefined,
    visit: (match: Match | null) => boolean,
  ): Promise<void> {
    function isFinishedInOneSlice(): boolean {
      for (const pauseAt = performance.now() + SLICE_MS; performance.now() < pauseAt;) {
        const { done, value } = matches.next();
        if (done || !visit(value)) return true;
      }
      return false;
    }

    for (;;) {
      if (signal?.aborted || !store.db.open) throw new IntrayError('unavailable', 'The search was stopped.');
      if (inOneRead(isFinishedInOneSlice)) return;
      await yieldToEventLoop();
    }
  }

  async function search(
    input: ParsedInput<'search.tasks'>,
    { actor, signal }: HandlerContext,
  ): Promise<SearchPage> {
    const query = parseQuery(input.query, clock.now());
    if (query.problem) return { items: [], next: null, problem: query.problem };
    if (asksForNothing(query)) return { items: [], next: null };
    const pasted = findPastedId(store, actor, input.query);
    if (pasted) return { items: readHits(actor, [pasted]), next: null };

    const found: Found[] = [];
    let next: string | null = null;
    await visitInSlices(findMatches(store, index, actor, query, newestOf(input.cursor)), signal, (match) => {
      if (!match) return true;
      if (found.length === input.limit) next = String(match.seq);
      else
        found.push({ taskSeq: match.taskSeq, entry: match.seq, passage: passageOf(match.text, query.terms) });
      return next === null;
    });
    return { items: readHits(actor, found), next };
  }

  const countMatches: CountMatches = async (text, { actor, signal }) => {
    const query = parseQuery(text, clock.now());
    if (query.problem) return { count: 0, isCapped: false };
    if (TASK_ID.test(text.toLowerCase()))
      return { count: findPastedId(store, actor, text) ? 1 : 0, isCapped: false };
    let found = 0;
    await visitInSlices(
      findMatches(store, index, actor, query, FIRST_PAGE),
      signal,
      (match) => !match || ++found <= LIMITS.savedSearchCount,
    );
    return { count: Math.min(found, LIMITS.savedSearchCount), isCapped: found > LIMITS.savedSearchCount };
  };

  return { handlers: { 'search.tasks': search }, countMatches, taskListener };
}
