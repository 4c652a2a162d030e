import type { Actor } from '../../contract/api.ts';
import type { Undoable } from '../../contract/procedure.ts';
import { IntrayError } from '../../shared/errors.ts';
import { labelKey } from '../../shared/label-key.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import type { UndoStep } from '../core/undo.ts';
import { forEachSeen, forEachUndoably } from '../tasks/bulk.ts';
import { requireRight } from '../tasks/rights.ts';
import { priorityOf, requireTask, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { addLabel, findLabel, removeLabel, setPriority } from './labels.ts';

export function labelHandlers(
  core: TaskCore,
): Handlers<`labels.${string}` | `tasks.${'label' | 'prioritize'}`> {
  const { store } = core;

  /** A local agent's call fails whole if it names a task that it may not see, and it leaves nothing to undo. */
  async function forEach(
    actor: Actor,
    ids: string[],
    act: (tx: Transaction, task: TaskRow) => UndoStep | null,
  ): Promise<Undoable> {
    if (actor.kind === 'owner') return forEachUndoably(core, { ids }, act);
    for (const id of ids) requireRight(store, requireTask(store, id.toLowerCase()), 'draft');
    const result = await forEachSeen(store, { ids }, (tx, task) => {
      // The task may have been quarantined while this call waited for its commit.
      requireRight(store, task, 'draft');
      return act(tx, task) !== null;
    });
    return { ...result, undo: null };
  }

  function requireRoomFor(name: string): void {
    if (
      findLabel(store, name) ||
      store.sql<number>('SELECT count(*) FROM labels').pluck().get()! < LIMITS.labels
    )
      return;
    throw new IntrayError(
      'conflict',
      `An inbox can have ${LIMITS.labels} labels. Use one of them, or delete one first.`,
    );
  }

  return {
    'tasks.label'({ ids, add, remove }, { actor }) {
      const both = add.find((name) => remove.some((other) => labelKey(other) === labelKey(name)));
      if (both) throw new IntrayError('invalid_params', `“${both}” cannot be both added and removed.`);
      return forEach(actor, ids, (tx, task) => {
        const removed = remove.flatMap((name) => removeLabel(tx, core, task, name) ?? []);
        const added = add.filter((name) => {
          requireRoomFor(name);
          return addLabel(tx, core, task, name);
        });
        if (added.length + removed.length === 0) return null;
        return {
          taskId: task.id,
          isPossible: () => taskBySeq(store, task.seq) !== undefined,
          reverse(undoTx) {
            for (const name of added) removeLabel(undoTx, core, task, name);
            for (const name of removed) addLabel(undoTx, core, task, name);
          },
        };
      });
    },

    'tasks.prioritize': ({ ids, priority }, { actor }) =>
      forEach(actor, ids, (tx, task) => {
        const earlier = priorityOf(task);
        if (earlier === priority) return null;
        setPriority(tx, core, task, priority);
        return {
          taskId: task.id,
          isPossible() {
            const now = taskBySeq(store, task.seq);
            return now !== undefined && priorityOf(now) === priority;
          },
          reverse: (undoTx) => setPriority(undoTx, core, task, earlier),
        };
      }),
  };
}
