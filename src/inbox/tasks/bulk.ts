import { LIMITS } from '../../shared/limits.ts';
import type { Store, Transaction } from '../../sqlite/store.ts';
import { requireTask, taskById, type TaskRow } from './rows.ts';
import type { Undoable } from '../../contract/procedure.ts';
import type { Seen } from '../../contract/tasks.ts';
import { isAsSeen, requireSeen } from './seen.ts';
import type { Core } from '../core/core.ts';
import { newUndoToken, type UndoStep } from '../core/undo.ts';
import { isLocal } from '../../contract/is-local.ts';

const TASKS_PER_BATCH = 50;

/**
 * Acts on many tasks, a short commit at a time, so that intake and the window carry on meanwhile.
 * An unknown id fails the whole call before anything changes. Returns how many tasks `act` changed.
 */
export async function forEachInBatches(
  store: Store,
  ids: readonly string[],
  act: (tx: Transaction, task: TaskRow) => boolean,
): Promise<number> {
  const waiting = [...new Set(ids.map((id) => requireTask(store, id).id))].toReversed();
  let changed = 0;
  while (waiting.length > 0)
    changed += await store.write((tx) => {
      let count = 0;
      for (
        let step = 0, bytes = 0;
        step < TASKS_PER_BATCH && bytes < LIMITS.pageBytes && waiting.length > 0;
        step++
      ) {
        const task = taskById(store, waiting.pop() ?? '');
        bytes += task?.bytes ?? 0;
        if (task && act(tx, task)) count += 1;
      }
      return count;
    });
  return changed;
}

export interface SeenTasks {
  ids: readonly string[];
  seen?: Seen | undefined;
}

/**
 * Acts on the tasks that are still as the owner saw them. A stale task is an error alone, and is left out of several,
 * as is a local request.
 */
export async function forEachSeen(
  store: Store,
  { ids, seen }: SeenTasks,
  act: (tx: Transaction, task: TaskRow) => boolean,
): Promise<Omit<Undoable, 'undo'>> {
  let stale = 0;
  const count = await forEachInBatches(store, ids, (tx, task) => {
    if (ids.length === 1) requireSeen(store, task, seen);
    else if (isLocal(task)) return false;
    if (isAsSeen(task, seen)) return act(tx, task);
    stale += 1;
    return false;
  });
  return { count, ...(stale > 0 && { stale }) };
}

/** Acts on many tasks as one action that the owner can undo. `act` returns null for a task that it leaves alone. */
export async function forEachUndoably(
  { store, undo }: Core,
  tasks: SeenTasks,
  act: (tx: Transaction, task: TaskRow) => UndoStep | null,
): Promise<Undoable> {
  const token = newUndoToken();
  const result = await forEachSeen(store, tasks, (tx, task) => {
    const step = act(tx, task);
    if (step) tx.afterCommit(() => undo.add(token, step));
    return step !== null;
  });
  return { ...result, undo: result.count > 0 ? token : null };
}
