import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ParsedInput } from '../../contract/api.ts';
import { Refusal } from '../../contract/refusal.ts';
import type { SearchHit, SearchPage } from '../../contract/search.ts';
import type { Context, Handlers } from '../access/dispatch.ts';
import { grantOn } from '../access/rights.ts';
import type { Core } from '../core.ts';
import type { Store } from '../db/store.ts';
import { isCleared, taskById, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import { summaryOf } from '../tasks/views.ts';
import { candidateRuns } from './candidates.ts';
import { documentOf, tagOf } from './document.ts';
import { startIndexing } from './indexer.ts';
import { passageOf } from './passage.ts';
import { asksForNothing, parseQuery, type Query } from './query.ts';
import { createNameFinder, type Scope, scopeOf } from './scope.ts';
import type { WordIndex } from './word-index.ts';
import { findTerm, fold, phraseOf, type Term } from './words.ts';

/** A search that takes longer than this lets other work run, and then carries on. */
const SLICE_MS = 8;
const FILTERED_A_STEP = 128;
/** Past this, looking up each contact's tag costs more than it saves. */
const MOST_TAGS = 32;
const TASK_ID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

/** A term, and the contacts whose name is as good as having it in the text. */
interface Wanted {
  term: Term;
  contactIds: string[];
}

interface Match {
  seq: number;
  taskSeq: number;
  /** The message's own text. */
  text: string;
}

const anyOf = (ids: readonly string[]): string[] => ids.map((id) => `"${tagOf(id)}"`);

function clausesOf(wanted: readonly Wanted[], { tagged }: Scope): string[] {
  return [
    ...wanted.map(({ term, contactIds }) => [phraseOf(term), ...anyOf(contactIds)]),
    ...tagged.filter((ids) => ids.length > 0 && ids.length <= MOST_TAGS).map(anyOf),
  ].map((alternatives) => alternatives.join(' OR '));
}

/** Each task's newest matching message, from the entry `newest` down, and null wherever it is safe to pause. */
function* matchesOf(
  store: Store,
  index: WordIndex,
  { actor }: Context,
  query: Query,
  newest: number,
): Generator<Match | null> {
  const { sql } = store;
  const named = createNameFinder(store);
  const senders = query.senders.length > 0 ? query.senders.flatMap((term) => named(term, true)) : null;
  const scope = scopeOf(store, actor, query, senders);
  const wanted = query.terms.map((term) => {
    const contactIds = named({ ...term, isPrefix: false }, false);
    return { term, contactIds: contactIds.length <= MOST_TAGS ? contactIds : [] };
  });
  const period = { after: query.after, before: query.before };
  const inScope = sql<[seq: number, taskSeq: number]>(
    `SELECT entries.seq, taskSeq FROM json_each(:seqs) AS run CROSS JOIN entries ON entries.seq = run.value
     WHERE at >= :after AND at < :before
       AND EXISTS (SELECT 1 FROM tasks NOT INDEXED WHERE tasks.seq = taskSeq AND ${scope.where})
     ORDER BY entries.seq DESC`,
  ).raw();

  function textIfMatching(seq: number): string | undefined {
    const row = sql<[message: string, subject: string, contactId: string]>(
      `SELECT message, subject, contactId FROM entries CROSS JOIN tasks ON tasks.seq = taskSeq
       WHERE entries.seq = ? AND message NOT NULL`,
    )
      .raw()
      .get(seq);
    if (!row) return undefined;
    const { text, ownLength } = documentOf(row[0], row[1]);
    const folded = fold(text);
    const hasAll = wanted.every(
      ({ term, contactIds }) => contactIds.includes(row[2]) || findTerm(folded, term),
    );
    return hasAll ? text.slice(0, ownLength) : undefined;
  }

  function* wasOnEarlierPage(taskSeq: number): Generator<null, boolean> {
    const later = sql<number>('SELECT seq FROM entries WHERE taskSeq = ? AND seq > ? AND at >= ? AND at < ?');
    for (const seq of later.pluck().all(taskSeq, newest, query.after, query.before)) {
      if (textIfMatching(seq) !== undefined) return true;
      yield null;
    }
    return false;
  }

  const lookup = { ...period, clauses: clausesOf(wanted, scope), entries: scope.entries };
  const seen = new Set<number>();
  for (const run of candidateRuns(store, index, lookup, newest)) {
    yield null;
    for (let at = 0; at < run.length; at += FILTERED_A_STEP) {
      const seqs = JSON.stringify(run.slice(at, at + FILTERED_A_STEP));
      for (const [seq, taskSeq] of inScope.all({ ...scope.values, ...period, seqs })) {
        const text = seen.has(taskSeq) ? undefined : textIfMatching(seq);
        if (text !== undefined) seen.add(taskSeq);
        yield text === undefined || (yield* wasOnEarlierPage(taskSeq)) ? null : { seq, taskSeq, text };
      }
      yield null;
    }
  }
}

function newestOf(cursor: string | undefined): number {
  if (!cursor) return Number.MAX_SAFE_INTEGER;
  if (/^\d{1,15}$/.test(cursor)) return Number(cursor);
  throw new Refusal('invalid_params', 'cursor is not one that an earlier page gave.', { field: 'cursor' });
}

async function search(
  { store, clock }: Core,
  index: WordIndex,
  input: ParsedInput<'search.tasks'>,
  context: Context,
): Promise<SearchPage> {
  const query = parseQuery(input.query, clock.now());
  if (query.problem) return { items: [], next: null, problem: query.problem };
  if (asksForNothing(query)) return { items: [], next: null };

  const mayRead = (task: TaskRow | undefined): task is TaskRow =>
    task !== undefined &&
    (context.actor.kind === 'owner' || (isCleared(task) && grantOn(store, task.agentId) !== 'none'));
  const found: (Pick<SearchHit, 'entry' | 'passage'> & { taskSeq: number })[] = [];

  const pasted = input.query.trim().toLowerCase();
  const named = TASK_ID.test(pasted) ? taskById(store, pasted) : undefined;
  if (mayRead(named)) {
    const entry = store.sql<number>('SELECT max(seq) FROM entries WHERE taskSeq = ?').pluck().get(named.seq);
    const passage = passageOf(named.preview, []);
    return { items: [{ ...summaryOf(store, named), entry: entry ?? 0, passage }], next: null };
  }

  let next: string | null = null;
  let pauseAt = performance.now() + SLICE_MS;
  for (const match of matchesOf(store, index, context, query, newestOf(input.cursor))) {
    if (match && found.length === input.limit) {
      next = String(match.seq);
      break;
    }
    if (match)
      found.push({ taskSeq: match.taskSeq, entry: match.seq, passage: passageOf(match.text, query.terms) });
    if (performance.now() < pauseAt) continue;
    await nextTurn();
    if (context.signal?.aborted || !store.db.open)
      throw new Refusal('unavailable', 'The search was stopped.');
    pauseAt = performance.now() + SLICE_MS;
  }

  // Read last, since a task may have been quarantined or deleted during a pause.
  const items = found.flatMap(({ taskSeq, ...hit }) => {
    const task = taskBySeq(store, taskSeq);
    return mayRead(task) ? [{ ...summaryOf(store, task), ...hit }] : [];
  });
  return { items, next };
}

export function createSearch(core: Core): Handlers<'search.tasks'> {
  const index = startIndexing(core);
  return { 'search.tasks': (input, context) => search(core, index, input, context) };
}
