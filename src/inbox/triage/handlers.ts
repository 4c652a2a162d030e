import type { Undoable } from '../../contract/procedure.ts';
import { IntrayError } from '../../shared/errors.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Handlers } from '../core/handlers.ts';
import { findAgent, listAgents } from '../directory/agents.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { answerEach } from '../tasks/answer-each.ts';
import { checkAnswer } from '../tasks/answers.ts';
import { forEachUndoably, type SeenTasks } from '../tasks/bulk.ts';
import { alreadyFinished, type Change } from '../tasks/changes.ts';
import { filingOf } from '../tasks/filing.ts';
import { BUCKETS_OF } from '../tasks/folders.ts';
import { isQuarantined, requireTask, taskById, type TaskRow } from '../tasks/rows.ts';
import { asksToConnect, refuseIfAsksToConnect } from '../tasks/introductions.ts';
import { requireSeen } from '../tasks/seen.ts';
import { describeLookAlikes, findLookAlikes } from './look-alikes.ts';
import { createRequests, quarantineChange, summarise } from './requests.ts';
import { checkSnooze, wakeChange } from './snooze.ts';
import { isLocal } from '../../contract/is-local.ts';

type Names = `requests.${string}` | `tasks.${'decline' | 'snooze' | 'mark'}` | 'undo.apply';

const isMovable = (task: TaskRow): boolean =>
  task.direction === 'incoming' && BUCKETS_OF.inbox.includes(task.bucket);

export function triageHandlers(core: TaskCore): Handlers<Names> {
  const { store, changes, undo } = core;
  const requests = createRequests(store);

  /** Refiles tasks in a way that can be undone. `changeFor` returns null for a task that it leaves alone. */
  function refile(tasks: SeenTasks, changeFor: (task: TaskRow) => Change | null): Promise<Undoable> {
    return forEachUndoably(core, tasks, (tx, task) => {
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
  function checkIfSingle({ ids, seen }: SeenTasks, check: (task: TaskRow) => void): void {
    if (ids.length > 1) return;
    const task = requireTask(store, ids[0] ?? '');
    requireSeen(store, task, seen);
    check(task);
  }

  function requireOpen(task: TaskRow): void {
    if (isTerminal(task.state)) throw alreadyFinished(task, 'Only an open task can be moved.');
    if (task.direction === 'outgoing')
      throw new IntrayError('unsupported_operation', 'A task that you sent stays in Sent.');
    if (isLocal(task))
      throw new IntrayError('unsupported_operation', 'A request from this computer stays in the Inbox.');
  }

  return {
    'requests.list': ({ agent }) =>
      store.read(() =>
        requests
          .groups((agent === undefined ? listAgents(store) : [findAgent(store, agent)]).map(({ id }) => id))
          .map((members) => summarise(store, members).group),
      ),

    'requests.lookAlikes': ({ id, limit }) =>
      store.read(() => {
        const task = requireTask(store, id);
        const groups = findLookAlikes(requests, task);
        return { total: groups.length, items: describeLookAlikes(store, task, groups.slice(0, limit)) };
      }),

    'requests.approve'(tasks) {
      const only = tasks.ids.length === 1 ? taskById(store, tasks.ids[0]!.toLowerCase()) : undefined;
      if (only) refuseIfAsksToConnect(store, only);
      return refile(tasks, (task) =>
        (isQuarantined(task) || task.flagged) && !asksToConnect(store, task)
          ? { filing: isQuarantined(task) ? 'inbox' : undefined, flags: { flagged: 0 } }
          : null,
      );
    },

    'requests.quarantine'(tasks) {
      checkIfSingle(tasks, requireOpen);
      return refile(tasks, (task) => (isMovable(task) ? quarantineChange(core, task) : null));
    },

    'tasks.snooze'({ until, ...tasks }) {
      checkIfSingle(tasks, requireOpen);
      if (until === null)
        return refile(tasks, (task) => (task.bucket === 'snoozed' ? wakeChange(core, task) : null));
      for (const task of tasks.ids.map((id) => requireTask(store, id)).filter(isMovable))
        checkSnooze(core, task, until);
      return refile(tasks, (task) => (isMovable(task) ? { filing: { snoozedUntil: until } } : null));
    },

    'tasks.mark': ({ unread, ...tasks }) =>
      refile(tasks, (task) =>
        task.unread === Number(unread) ? null : { flags: { unread: unread ? 1 : 0 } },
      ),

    'tasks.decline'({ reason, ...tasks }) {
      const answer = { kind: 'decline' as const, text: reason, files: [], author: 'owner' };
      checkIfSingle(tasks, (task) => checkAnswer(task, answer));
      return answerEach(core, tasks, answer);
    },

    'undo.apply': ({ token }) => store.write((tx) => ({ ids: undo.apply(tx, token) })),
  };
}
