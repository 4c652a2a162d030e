import type { Actor } from '../../contract/api.ts';
import type { Label } from '../../contract/labels.ts';
import type { Undoable } from '../../contract/procedure.ts';
import { IntrayError } from '../../shared/errors.ts';
import { nameKey } from '../../shared/name-key.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import type { FollowRename } from '../core/renames.ts';
import type { UndoStep } from '../core/undo.ts';
import { forEachSeen, forEachUndoably } from '../tasks/bulk.ts';
import { BUCKETS_OF } from '../tasks/folders.ts';
import { requireRight } from '../tasks/rights.ts';
import { priorityOf, requireTask, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { addLabel, findLabel, type LabelRow, removeLabel, setPriority } from './labels.ts';

const REMOVED_A_COMMIT = 500;

export function labelHandlers(
  core: TaskCore,
  followers: readonly FollowRename[],
  rulesThatAdd: (label: string) => string[],
): Handlers<`labels.${string}` | `tasks.${'label' | 'prioritize'}`> {
  const { store, ownerEvents } = core;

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

  function requireLabel(name: string): LabelRow {
    const label = findLabel(store, name);
    if (label) return label;
    throw new IntrayError('not_found', `There is no label “${name}”.`, {
      hint: '`intray labels list` names them.',
    });
  }

  return {
    // As in the folders' counts, a task whose answer is in its undo window no longer waits.
    'labels.list': () =>
      store
        .sql<Label>(
          `WITH answered AS MATERIALIZED (
             SELECT labelId AS id, count(*) AS answers FROM pendingAnswers CROSS JOIN taskLabels USING (taskSeq)
             WHERE +bucket IN (SELECT value FROM json_each(?)) GROUP BY +labelId)
           SELECT 'label_' || id AS id, name, tasks, waiting - coalesce(answers, 0) AS waiting
           FROM labels LEFT JOIN answered USING (id) ORDER BY key`,
        )
        .all(JSON.stringify(BUCKETS_OF.waiting)),

    'labels.rename': ({ name, to }) =>
      store.write((tx) => {
        // A rule may name a label that no task has yet.
        const id = (rulesThatAdd(name).length > 0 ? findLabel(store, name) : requireLabel(name))?.id;
        const other = findLabel(store, to);
        if (other && id !== undefined && other.id !== id)
          throw new IntrayError('conflict', `There is already a label named “${other.name}”.`, {
            field: 'to',
          });
        tx.sql('UPDATE labels SET key = ?, name = ? WHERE id = ?').run(nameKey(to), to, id ?? null);
        for (const follow of followers) follow(tx, { from: name, to });
        tx.afterCommit(() => ownerEvents.changed('tasks'));
        return { name: to };
      }),

    async 'labels.delete'({ name }) {
      const label = requireLabel(name);
      const removeSome = (tx: Transaction): number =>
        tx
          .sql(
            `DELETE FROM taskLabels WHERE (taskSeq, labelId) IN
               (SELECT taskSeq, labelId FROM taskLabels WHERE labelId = ? LIMIT ${REMOVED_A_COMMIT})`,
          )
          .run(label.id).changes;
      let count = 0;
      for (let removed = REMOVED_A_COMMIT; removed === REMOVED_A_COMMIT; count += removed)
        removed = await store.write(removeSome);
      ownerEvents.changed('tasks');
      return { name: label.name, count, rules: rulesThatAdd(name) };
    },

    'tasks.label'({ ids, add, remove }, { actor }) {
      const both = add.find((name) => remove.some((other) => nameKey(other) === nameKey(name)));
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
