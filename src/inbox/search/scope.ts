// Turns a query's operators and the actor's rights into a filter on tasks.
import type { Actor } from '../../contract/api.ts';
import { type TaskState, A2A_STATES } from '../../a2a/model/a2a-types.ts';
import { readableAgentIds } from '../tasks/rights.ts';
import { listAllAgents } from '../directory/agents.ts';
import type { Reader } from '../../sqlite/store.ts';
import { findLabel } from '../labels/labels.ts';
import { BUCKETS_OF } from '../tasks/folders.ts';
import { isQuarantined, type StoredBucket, type TaskRow } from '../tasks/rows.ts';
import type { Shard } from './index-file.ts';
import type { Condition, Query } from './query.ts';
import { findTerm, fold, type Term } from '../../shared/words.ts';
import { IS_LOCAL } from '../../contract/is-local.ts';

/** Lists a shard's entries whose task has some label or flag, oldest first. It gives up if there are many. */
export type FindMarked = (shard: Shard) => number[] | undefined;

/** The tasks that a search may find: the query's operators, within the actor's rights. */
export interface Scope {
  /** A condition on `tasks`, and its named values. */
  where: string;
  values: Record<string, string | null>;
  /** Lists of contacts or agents. A message in scope is tagged with one of each list. */
  tagged: string[][];
  /** One for each label or flag that the query asks for, or else one for its other conditions. */
  marks: FindMarked[];
  /** Every entry in scope, newest first, when an index shows that there are few. */
  entries: number[] | undefined;
}

interface Meaning {
  buckets?: readonly StoredBucket[];
  state?: TaskState;
  /** The condition of a partial index. */
  flag?: string;
  where?: string;
  /** The same test as `flag` or `where`, for a row that has been read. */
  holds?: (task: TaskRow) => boolean;
}

const MEANINGS: Record<Condition, Meaning> = {
  unread: { flag: 'unread', holds: (task) => task.unread === 1 },
  read: { where: 'NOT unread', holds: (task) => task.unread === 0 },
  flagged: { flag: 'flagged', holds: (task) => task.flagged === 1 },
  draft: { flag: 'hasDraft', holds: (task) => task.hasDraft === 1 },
  file: { flag: 'hasFiles', holds: (task) => task.hasFiles === 1 },
  high: { flag: 'priority > 0', holds: (task) => task.priority > 0 },
  normal: { where: 'priority = 0', holds: (task) => task.priority === 0 },
  low: { flag: 'priority < 0', holds: (task) => task.priority < 0 },
  open: { buckets: BUCKETS_OF.inbox },
  waiting: { buckets: BUCKETS_OF.waiting },
  asked: { buckets: BUCKETS_OF.asked },
  snoozed: { buckets: BUCKETS_OF.snoozed },
  request: { buckets: BUCKETS_OF.requests },
  done: { buckets: BUCKETS_OF.done },
  sent: { buckets: BUCKETS_OF.sent },
  working: { state: 'working' },
  completed: { state: 'completed' },
  declined: { state: 'rejected' },
  canceled: { state: 'canceled' },
  failed: { state: 'failed' },
};

export function meets(task: TaskRow, condition: Condition): boolean {
  const { buckets, state = task.state, holds } = MEANINGS[condition];
  return state === task.state && (buckets?.includes(task.bucket) ?? true) && (holds?.(task) ?? true);
}

const FEW_TASKS = 1500;
const FEW_ENTRIES = 6000;

/** This condition works on both the `taskCounts` and `tasks` tables. */
const IN_GROUP = `agentId IN (SELECT value FROM json_each(:agents)) AND bucket IN (SELECT value FROM json_each(:buckets))
  AND state IN (SELECT value FROM json_each(:states))
  AND (:contacts IS NULL OR contactId IN (SELECT value FROM json_each(:contacts)))`;

const IN_BUCKETS = 'bucket IN (SELECT value FROM json_each(:buckets))';

const hasLabel = (at: number): string => `labelId = :labels ->> ${at}`;

/** Gives the contacts whose name, address or id has the term. */
export type NameFinder = (term: Term, withAddress: boolean) => string[];

export function createNameFinder({ sql }: Reader): NameFinder {
  const contacts = sql<{ id: string; name: string; address: string | null }>(
    'SELECT id, name, address FROM contacts',
  )
    .all()
    .map(({ id, name, address }) => ({ id, name: fold(name), address: fold(address ?? '') }));
  return (term, withAddress) =>
    contacts
      .filter(
        ({ id, name, address }) =>
          findTerm(name, term) ?? (withAddress && (findTerm(address, term) ?? id === term.words.join('_'))),
      )
      .map(({ id }) => id);
}

export function agentIdsOf(store: Reader, actor: Actor, names: readonly string[]): string[] {
  const readable = readableAgentIds(store, actor);
  if (names.length === 0) return readable;
  const agents = listAllAgents(store);
  return names
    .flatMap((name) => {
      const slug = name.split(/[/@]/).findLast(Boolean) ?? '';
      const exact = agents.filter((agent) => [agent.id, agent.slug, ...agent.aliases].includes(slug));
      return exact.length > 0 ? exact : agents.filter((agent) => agent.slug.startsWith(slug));
    })
    .map(({ id }) => id)
    .filter((id) => readable.includes(id));
}

/** `marked` is a query that an index answers, for the `seq` of the tasks with one label or flag. */
function markedFinder({ sql }: Reader, marked: string, values: Scope['values']): FindMarked {
  const tasksAmong = sql<[count: number, json: string]>(
    `SELECT count(*), json_group_array(seq) FROM (SELECT seq FROM json_each(:taskRanges) AS span CROSS JOIN (${marked})
       WHERE seq BETWEEN span.value ->> 0 AND span.value ->> 1 LIMIT ${FEW_TASKS})`,
  ).raw();
  const entriesOf = sql<number>(
    `SELECT seq FROM json_each(?) CROSS JOIN entries INDEXED BY entriesByTask ON taskSeq = value
     WHERE seq BETWEEN ? AND ? ORDER BY seq`,
  ).pluck();
  return ({ taskRanges, firstSeq, lastSeq }) => {
    const [count, taskSeqs] = tasksAmong.get({ ...values, taskRanges })!;
    return count < FEW_TASKS ? entriesOf.all(taskSeqs, firstSeq, lastSeq) : undefined;
  };
}

/** A query for a short list of tasks that holds all those in scope, if there is one. */
function shortList({ sql }: Reader, values: Scope['values'], indexed: readonly string[]): string | undefined {
  const grouped = sql<number>(`SELECT total(tasks) FROM taskCounts WHERE ${IN_GROUP}`).pluck().get(values);
  if ((grouped ?? 0) <= FEW_TASKS)
    return `SELECT seq FROM (SELECT contactId, bucket, state FROM taskCounts WHERE tasks > 0 AND ${IN_GROUP})
      CROSS JOIN tasks USING (contactId, bucket, state)`;
  return indexed.find((marked) => sql(`${marked} LIMIT 1 OFFSET ${FEW_TASKS}`).get(values) === undefined);
}

export function readScope(store: Reader, actor: Actor, query: Query, contactIds: string[] | null): Scope {
  const meanings = query.conditions.map((condition) => MEANINGS[condition]);
  const agentIds = agentIdsOf(store, actor, query.agents);
  const buckets = BUCKETS_OF.all
    .filter((bucket) => actor.kind === 'owner' || !isQuarantined({ bucket }))
    .filter((bucket) => meanings.every((meaning) => meaning.buckets?.includes(bucket) ?? true));
  const states = Object.keys(A2A_STATES).filter((state) =>
    meanings.every((meaning) => state === (meaning.state ?? state)),
  );
  const values = {
    agents: JSON.stringify(agentIds),
    buckets: JSON.stringify(buckets),
    states: JSON.stringify(states),
    contacts: contactIds && JSON.stringify(contactIds),
    // No task has the label 0.
    labels: JSON.stringify(query.labels.map((key) => findLabel(store, key)?.id ?? 0)),
  };

  // Sorted and without repeats, so that there are only so many statements to prepare.
  const tests = new Set(meanings.flatMap(({ flag, where }) => flag ?? where ?? []).toSorted());
  if (actor.kind !== 'owner') tests.add(`NOT flagged AND NOT ${IS_LOCAL}`);
  for (const at of query.labels.keys())
    tests.add(`(SELECT 1 FROM taskLabels WHERE taskLabels.taskSeq = tasks.seq AND ${hasLabel(at)})`);
  const indexed = [
    ...query.labels.map(
      (_, at) => `SELECT taskSeq AS seq FROM taskLabels WHERE ${hasLabel(at)} AND ${IN_BUCKETS}`,
    ),
    ...meanings.flatMap(({ flag }) => (flag ? `SELECT seq FROM tasks WHERE ${flag} AND ${IN_BUCKETS}` : [])),
  ];
  const tasks = shortList(store, values, indexed);
  const entries =
    tasks === undefined
      ? undefined
      : store
          .sql<number>(
            `SELECT entries.seq FROM (${tasks}) AS listed CROSS JOIN entries ON taskSeq = listed.seq LIMIT ${FEW_ENTRIES}`,
          )
          .pluck()
          .all(values);

  const where = [IN_GROUP, ...tests].join(' AND ');
  // With nothing to look up, reading a shard's tasks is several times as quick as reading its messages.
  const isUnindexed = meanings.length > 0 && indexed.length + query.terms.length === 0 && !contactIds;
  const marked = isUnindexed ? [`SELECT seq FROM tasks NOT INDEXED WHERE ${where}`] : indexed;

  const isWholeInbox = agentIds.length === listAllAgents(store).length && query.agents.length === 0;
  return {
    where,
    values,
    marks: marked.map((each) => markedFinder(store, each, values)),
    tagged: contactIds ? [contactIds] : isWholeInbox ? [] : [agentIds],
    entries: entries && entries.length < FEW_ENTRIES ? entries.toSorted((a, b) => b - a) : undefined,
  };
}
