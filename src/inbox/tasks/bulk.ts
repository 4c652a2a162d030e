import { LIMITS } from '../../shared/limits.ts';
import type { Store, Transaction } from '../../sqlite/store.ts';
import { requireTask, taskById, type TaskRow } from './rows.ts';
import type { Undoable } from '../../contract/procedure.ts';
import type { Core } from '../core/core.ts';
import { newUndoToken, type UndoStep } from '../core/undo.ts';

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

/** Acts on many tasks as one action that the owner can undo. `act` returns null for a task that it leaves alone. */
export async function forEachUndoably(
  { store, undo }: Core,
  ids: readonly string[],
  act: (tx: Transaction, task: TaskRow) => UndoStep | null,
): Promise<Undoable> {
  const token = newUndoToken();
  const count = await forEachInBatches(store, ids, (tx, task) => {
    const step = act(tx, task);
    if (step) tx.afterCommit(() => undo.add(token, step));
    return step !== null;
  });
  return { undo: count > 0 ? token : null, count };
}
