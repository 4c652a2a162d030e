import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { newestSeq } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Membership } from './membership.ts';

const ROWS_PER_STEP = 2000;
const MOST_PICKED = 10_000;

interface NewTask {
  seq: number;
  id: string;
  contactId: string;
}

export function countNewTasks(core: TaskCore, membership: Membership): number {
  return Math.max(newestSeq(core.store) - (membership.get()?.sweptSeq ?? Infinity), 0);
}

/** Queues replicas of the tasks created since the last call, so that intake need not. Only each contact's latest `perContact` are queued, since the relay keeps no more. */
export async function enqueueNewTasks(
  core: TaskCore,
  membership: Membership,
  perContact: number,
): Promise<void> {
  const { store, directory } = core;
  const from = membership.get()?.sweptSeq ?? Infinity;
  const sweptSeq = newestSeq(store);
  if (sweptSeq <= from) return;

  const callers = directory.get().contacts.filter((contact) => contact.kind !== 'owner');
  const room = new Map(callers.map((contact) => [contact.id, perContact]));
  const picked: NewTask[] = [];
  for (
    let upTo = sweptSeq;
    upTo > from && picked.length < MOST_PICKED && room.size > 0;
    upTo -= ROWS_PER_STEP
  ) {
    const rows = store
      .sql<NewTask>('SELECT seq, id, contactId FROM tasks WHERE seq > ? AND seq <= ? ORDER BY seq DESC')
      .all(Math.max(from, upTo - ROWS_PER_STEP), upTo);
    for (const task of rows) {
      const left = room.get(task.contactId);
      if (!left) continue;
      picked.push(task);
      if (left > 1) room.set(task.contactId, left - 1);
      else room.delete(task.contactId);
    }
    await yieldToEventLoop();
  }

  await store.write((tx) => {
    const isPublished = store.sql('SELECT 1 FROM relayCopies WHERE taskId = ?');
    for (const { id, contactId } of picked.toReversed())
      if (!isPublished.get(id)) membership.addJob(tx, id, contactId);
    membership.update(tx, { sweptSeq });
  });
}
