import { LIMITS } from '../../shared/limits.ts';
import type { Store, Transaction } from '../../sqlite/store.ts';
import { requireTask, taskById, type TaskRow } from './rows.ts';

const TASKS_A_STEP = 50;

/**
 * Acts on many tasks, a short commit at a time, so that intake and the window carry on meanwhile.
 * An unknown id refuses the whole call first. Returns how many tasks `act` changed.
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
        step < TASKS_A_STEP && bytes < LIMITS.pageBytes && waiting.length > 0;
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
