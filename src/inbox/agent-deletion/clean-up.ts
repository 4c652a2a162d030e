// What follows an agent's deletion, in short steps that carry on after a restart.
import { rm } from 'node:fs/promises';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { SECOND } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { notesFolder } from '../core/notes-folder.ts';
import type { ScheduledJob } from '../core/scheduled-job.ts';
import { endTask } from '../tasks/answers.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import { keepAnswer } from '../tasks/deleted.ts';
import { BUCKETS_OF } from '../tasks/folders.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import type { StoredBucket, TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';

const TASKS_PER_STEP = 200;
/** Other agents' replies reach the relay through the same queue, so it is kept short. */
const MOST_RELAY_JOBS = 200;
const RELAY_PAUSE_MS = SECOND / 10;

const OPEN_BUCKETS: readonly StoredBucket[] = ['waiting', 'asked', 'snoozed', 'requests'];

interface Unfinished {
  agentId: string;
  endThrough: number | null;
  eraseThrough: number | null;
}

function startEndingAddresses({ store, gate, directory }: TaskCore): ScheduledJob {
  return gate.scheduleExpiry('addresses of deleted agents', async (now) => {
    const first = store
      .sql<{ agentId: string; answersUntil: number }>(
        'SELECT agentId, answersUntil FROM deletedAgents WHERE answersUntil NOT NULL ORDER BY answersUntil',
      )
      .get();
    if (!first || first.answersUntil > now) return first?.answersUntil ?? null;
    await store.write((tx) => {
      tx.sql('UPDATE deletedAgents SET answersUntil = NULL WHERE agentId = ?').run(first.agentId);
      // A replica whose contact has left the directory is withdrawn when it is next published.
      tx.sql(
        `INSERT INTO relayJobs (taskId, contactId)
         SELECT taskId, contactId FROM relayCopies WHERE contactId IN (SELECT id FROM contacts WHERE agentId = ?)`,
      ).run(first.agentId);
      directory.touch(tx);
    });
    return now;
  });
}

/** Returns the function to call once a deletion has been committed. */
export function startCleanUp(core: TaskCore): () => void {
  const { store, changes, pending, gate, lifecycle, home, ownerEvents } = core;
  const { sql } = store;

  const nextTasks = (agentId: string, buckets: readonly StoredBucket[], through: number): string[] =>
    sql<string>(
      'SELECT id FROM tasks WHERE agentId = ? AND bucket IN (SELECT value FROM json_each(?)) AND +seq <= ? LIMIT ?',
    )
      .pluck()
      .all(agentId, JSON.stringify(buckets), through, TASKS_PER_STEP);

  function end(tx: Transaction, before: TaskRow, willBeErased: boolean): boolean {
    const wasPending = isBeingAnswered(store, before);
    const task = pending.sendNow(tx, before);
    if (!isTerminal(task.state))
      endTask(tx, changes, task, 'rejected', 'This task was declined, because its agent was deleted.');
    else if (wasPending && willBeErased) keepAnswer(tx, core, task);
    return true;
  }

  function erase(tx: Transaction, task: TaskRow): boolean {
    const lastJob = sql<number | null>('SELECT max(seq) FROM relayJobs').pluck().get() ?? 0;
    changes.remove(tx, task, true);
    // The relay has only the latest few of what may be a million tasks, and need not hear of the others.
    tx.sql(
      'DELETE FROM relayJobs WHERE seq > ? AND NOT EXISTS (SELECT 1 FROM relayCopies WHERE taskId = relayJobs.taskId)',
    ).run(lastJob);
    return true;
  }

  async function step({ agentId, endThrough, eraseThrough }: Unfinished): Promise<void> {
    const open = nextTasks(agentId, OPEN_BUCKETS, endThrough ?? 0);
    await forEachInBatches(store, open, (tx, task) => end(tx, task, task.seq <= (eraseThrough ?? 0)));
    if (open.length === TASKS_PER_STEP) return;
    if (eraseThrough !== null) {
      const left = nextTasks(agentId, BUCKETS_OF.all, eraseThrough);
      await forEachInBatches(store, left, erase);
      if (left.length === TASKS_PER_STEP) return;
      await rm(notesFolder(home, agentId), { recursive: true, force: true });
    }
    await store.write((tx) => {
      tx.sql('UPDATE deletedAgents SET endThrough = NULL, eraseThrough = NULL WHERE agentId = ?').run(
        agentId,
      );
      tx.afterCommit(() => ownerEvents.changed('tasks'));
    });
  }

  const firstUnfinished = (): Unfinished | undefined =>
    sql<Unfinished>('SELECT * FROM deletedAgents WHERE endThrough NOT NULL').get();
  const isRelayBusy = (): boolean =>
    gate.link() !== null &&
    sql('SELECT 1 FROM relayJobs LIMIT 1 OFFSET ?').get(MOST_RELAY_JOBS) !== undefined;

  const addresses = startEndingAddresses(core);
  const job = lifecycle.schedule('deleted agents', async (now) => {
    const unfinished = firstUnfinished();
    if (!unfinished) return null;
    if (isRelayBusy()) return now + RELAY_PAUSE_MS;
    await step(unfinished);
    return now;
  });

  return () => {
    job.runBy(0);
    addresses.runBy(0);
  };
}
