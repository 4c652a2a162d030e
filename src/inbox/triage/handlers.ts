import type { Undoable } from '../../contract/procedure.ts';
import { IntrayError } from '../../shared/errors.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Handlers } from '../core/handlers.ts';
import { findAgent, listAgents } from '../directory/agents.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { newUndoToken } from '../core/undo.ts';
import { checkAnswer } from '../tasks/answers.ts';
import { forEachInBatches, forEachUndoably } from '../tasks/bulk.ts';
import { alreadyFinished, type Change, filingOf } from '../tasks/changes.ts';
import { BUCKETS_OF } from '../tasks/folders.ts';
import { isQuarantined, requireTask, taskById, type TaskRow } from '../tasks/rows.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import { groupRequests, quarantineChange } from './requests.ts';
import { checkSnooze } from './snooze.ts';

type Names = `requests.${string}` | `tasks.${'decline' | 'snooze' | 'mark'}` | 'undo.apply';

const isMovable = (task: TaskRow): boolean =>
  task.direction === 'incoming' && BUCKETS_OF.inbox.includes(task.bucket);

export function triageHandlers(core: TaskCore): Handlers<Names> {
  const { store, changes, pending, undo } = core;

  /** Refiles tasks in a way that can be undone. `changeFor` returns null for a task that it leaves alone. */
  function refile(ids: string[], changeFor: (task: TaskRow) => Change | null): Promise<Undoable> {
    return forEachUndoably(core, ids, (tx, task) => {
      const change = changeFor(task);
      if (!change) return null;
      const { id, messages, unread, flagged } = task;
      const earlier = { filing: change.filing && filingOf(task), flags: { unread, flagged } };
      const endedQuarantined = isQuarantined(changes.change(tx, task, change));
      return {
        taskId: id,
        isPossible() {
          const now = taskById(store, id);
          // After a new message or a quarantine, going back would release what the owner has not approved.
          return now?.messages === messages && isQuarantined(now) === endedQuarantined;
        },
        reverse: (undoTx) => changes.change(undoTx, requireTask(store, id), earlier),
      };
    });
  }

  /** An action that does not apply to a task is an error for a single task, but skips it in a selection. */
  function checkIfSingle(ids: string[], check: (task: TaskRow) => void): void {
    if (ids.length === 1) check(requireTask(store, ids[0] ?? ''));
  }

  function requireOpen(task: TaskRow): void {
    if (isTerminal(task.state)) throw alreadyFinished(task, 'Only an open task can be moved.');
    if (task.direction === 'outgoing')
      throw new IntrayError('unsupported_operation', 'A task that you sent stays in Sent.');
  }

  return {
    'requests.list': ({ agent }) =>
      store.read(() =>
        groupRequests(
          store,
          (agent === undefined ? listAgents(store) : [findAgent(store, agent)]).map(({ id }) => id),
        ),
      ),

    'requests.approve': ({ ids }) =>
      refile(ids, (task) =>
        isQuarantined(task) || task.flagged
          ? { filing: isQuarantined(task) ? 'inbox' : undefined, flags: { flagged: 0 } }
          : null,
      ),

    'requests.quarantine'({ ids }) {
      checkIfSingle(ids, requireOpen);
      return refile(ids, (task) => (isMovable(task) ? quarantineChange(core, task) : null));
    },

    'tasks.snooze'({ ids, until }) {
      checkIfSingle(ids, requireOpen);
      if (until === null)
        return refile(ids, (task) => (task.bucket === 'snoozed' ? { filing: 'inbox' } : null));
      for (const task of ids.map((id) => requireTask(store, id)).filter(isMovable))
        checkSnooze(core, task, until);
      return refile(ids, (task) => (isMovable(task) ? { filing: { snoozedUntil: until } } : null));
    },

    'tasks.mark': ({ ids, unread }) =>
      refile(ids, (task) => (task.unread === Number(unread) ? null : { flags: { unread: unread ? 1 : 0 } })),

    async 'tasks.decline'({ ids, reason, undoable }) {
      const answer = { kind: 'decline' as const, text: reason, files: [], author: 'owner' };
      checkIfSingle(ids, (task) => checkAnswer(task, answer));
      const token = newUndoToken();
      const count = await forEachInBatches(store, ids, (tx, task) => {
        if (isTerminal(task.state) || task.direction === 'outgoing' || isBeingAnswered(store, task))
          return false;
        pending.answer(tx, [task], answer, undoable, token);
        return true;
      });
      return { undo: undoable && count > 0 ? token : null, count };
    },

    'undo.apply': ({ token }) => store.write((tx) => ({ ids: undo.apply(tx, token) })),
  };
}
