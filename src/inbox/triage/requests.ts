import { hash } from 'node:crypto';
import { DAY } from '../../shared/clock.ts';
import { KB } from '../../shared/limits.ts';
import type { RequestGroup } from '../../contract/triage.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Change } from '../tasks/changes.ts';
import { requireTask, type TaskRow } from '../tasks/rows.ts';
import { readSummary } from '../tasks/views.ts';

/** A larger request is not compared, and has a row of its own. */
const MOST_BYTES_GROUPED = 16 * KB;

export interface RequestRow extends Pick<
  TaskRow,
  'seq' | 'id' | 'version' | 'contactId' | 'flagged' | 'subject' | 'preview'
> {
  /** It is one small message and nothing else. */
  canGroup: number;
}

export interface Requests {
  /** The requests that wait, newest first, with one sender's identical ones together. */
  groups(agentIds: readonly string[], contactId?: string): RequestRow[][];
}

export function createRequests({ sql }: Reader): Requests {
  // A first message never changes, so it is hashed once however often the list is read.
  let digests = new Map<number, string>();

  /** Covers all that was sent but the ids. A file's number is its own, so a request with a file equals no other. */
  function digestOf(seq: number): string {
    const content = sql<string>(
      `SELECT json_remove(message, '$.messageId', '$.taskId', '$.contextId', '$.metadata.a2a.taskId',
         '$.metadata.a2a_message_id') FROM entries WHERE taskSeq = ?`,
    );
    return hash('sha256', content.pluck().get(seq) ?? '');
  }

  return {
    groups(agentIds, contactId) {
      const rows = sql<RequestRow>(
        `SELECT seq, id, version, contactId, flagged, subject, preview,
           bytes <= ? AND (SELECT count(*) FROM entries WHERE taskSeq = tasks.seq) = 1 AS canGroup
         FROM tasks
         WHERE agentId IN (SELECT value FROM json_each(?)) AND bucket = 'requests' AND contactId = coalesce(?, contactId)
           AND seq NOT IN (SELECT taskSeq FROM pendingAnswers)
         ORDER BY setBacks DESC, updatedAt DESC, seq DESC`,
      ).all(MOST_BYTES_GROUPED, JSON.stringify(agentIds), contactId ?? null);
      const current = new Map(
        rows.filter((row) => row.canGroup).map(({ seq }) => [seq, digests.get(seq) ?? digestOf(seq)]),
      );
      if (contactId === undefined) digests = current;
      const keyOf = (row: RequestRow): string =>
        `${row.contactId} ${row.flagged} ${current.get(row.seq) ?? row.id}`;
      return [...Map.groupBy(rows, keyOf).values()];
    },
  };
}

export function summarise(store: Reader, members: RequestRow[]): { newest: TaskRow; group: RequestGroup } {
  const newest = requireTask(store, members[0]!.id);
  const seen = Object.fromEntries(members.map(({ id, version }) => [id, version]));
  return { newest, group: { task: readSummary(store, newest), ids: members.map(({ id }) => id), seen } };
}

/** Moves a task to Requests, where tasks expire sooner. If under a day would be left, its time starts again. */
export function quarantineChange({ clock, settings }: TaskCore, task: TaskRow): Change {
  const daysLeft = settings.get().requestDays - (clock.now() - task.updatedAt) / DAY;
  return { filing: 'requests', flags: daysLeft < 1 ? { updatedAt: clock.now() } : {} };
}
