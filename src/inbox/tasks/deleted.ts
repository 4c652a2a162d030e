// What is left of a deleted task, from which its caller learns how it ended.
import { DAY } from '../../shared/clock.ts';
import { wholeText } from '../../a2a/codecs/json-text.ts';
import { taskJson } from '../../a2a/codecs/v1.ts';
import { systemMessage } from '../../a2a/model/new-task.ts';
import { A2A_STATES, type TaskSnapshot } from '../../a2a/model/a2a-types.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import { readWhole } from '../files/file-store.ts';
import type { TaskListener } from './changes.ts';
import type { TaskRow } from './rows.ts';
import { readSnapshot } from './snapshots.ts';

const ANSWER_KEPT_MS = 7 * DAY;

type DeletedTask = Pick<TaskRow, 'id' | 'contextId' | 'state' | 'updatedAt'>;

/** A deleted task as its caller sees it: its final state, and its answer while that is kept and fits in `maxBytes`. */
export function deletedSnapshot({ sql }: Reader, task: DeletedTask, maxBytes = Infinity): TaskSnapshot {
  const { id, contextId, state, updatedAt } = task;
  const kept = sql<string>('SELECT json FROM keptAnswers WHERE taskId = ? AND octet_length(json) <= ?')
    .pluck()
    .get(id, maxBytes);
  const status = {
    state: A2A_STATES[state],
    message: systemMessage(task, 'deleted', `This task ended as ${state}, and the owner has deleted it.`),
    timestamp: new Date(updatedAt).toISOString(),
  };
  return { id, state, json: kept ?? JSON.stringify({ id, contextId, status }) };
}

export function findDeleted({ sql }: Reader, id: string, contactId: string): DeletedTask | undefined {
  return sql<DeletedTask>(
    'SELECT id, contextId, state, at AS updatedAt FROM deletedTasks WHERE id = ? AND contactId = ?',
  ).get(id, contactId);
}

/** Keeps the answer of a task that is about to be deleted, since its caller has had no time to collect it. */
export function keepAnswer(tx: Transaction, core: Core, task: TaskRow): void {
  const { store } = core;
  // The task's files go with it, so their bytes are copied in.
  const json = wholeText(taskJson(readSnapshot(store, task, { historyLength: 0 })), (file) =>
    readWhole(store, file).toString('base64'),
  );
  keepAnswerJson(tx, core, task.id, json);
}

export function keepAnswerJson(tx: Transaction, { clock }: Core, taskId: string, json: string): void {
  tx.sql('INSERT OR REPLACE INTO keptAnswers (taskId, erasesAt, json) VALUES (?, ?, ?)').run(
    taskId,
    clock.now() + ANSWER_KEPT_MS,
    json,
  );
}

/** Erases each kept answer at its time. `republish` has the relay's replica follow. */
export function startErasingKeptAnswers(
  { store, clock, lifecycle, steadyClock, reclaimer }: Core,
  republish: (tx: Transaction, taskId: string, contactId: string) => void,
): TaskListener {
  const { sql } = store;
  const job = lifecycle.schedule(
    'kept answers',
    async (now) => {
      const due = sql<{ id: string; contactId: string | null }>(
        'SELECT taskId AS id, contactId FROM keptAnswers LEFT JOIN deletedTasks ON id = taskId WHERE erasesAt <= ?',
      ).all(now);
      for (const { id, contactId } of due)
        await store.write((tx) => {
          tx.sql('DELETE FROM keptAnswers WHERE taskId = ?').run(id);
          if (contactId !== null) republish(tx, id, contactId);
        });
      if (due.length > 0) reclaimer.runBy(now);
      return sql<number | null>('SELECT min(erasesAt) FROM keptAnswers').pluck().get() ?? null;
    },
    steadyClock,
  );
  return { beforeRemoval: (tx) => tx.afterCommit(() => job.runBy(clock.now() + ANSWER_KEPT_MS)) };
}
