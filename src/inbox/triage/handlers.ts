import type { Undoable } from '../../contract/procedure.ts';
import { IntrayError } from '../../shared/errors.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Handlers } from '../core/handlers.ts';
import { findAgent, listAgents } from '../directory/agents.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { newId } from '../core/ids.ts';
import { checkAnswer } from '../tasks/answers.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import { alreadyFinished, type Change, filingOf } from '../tasks/changes.ts';
import { BUCKETS_OF } from '../tasks/folders.ts';
import { isQuarantined, requireTask, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import { groupRequests, quarantineOf } from './requests.ts';
import { checkSnooze } from './snooze.ts';

type Names = `requests.${string}` | `tasks.${'decline' | 'snooze' | 'mark'}` | 'undo.apply';

const UNDOS_KEPT = 50;

interface Filed {
  seq: number;
  messages: number;
  leftQuarantined: boolean;
  reverse: Change;
}

const isInInbox = (task: TaskRow): boolean => BUCKETS_OF.inbox.includes(task.bucket);

export function triageHandlers(core: TaskCore): Handlers<Names> {
  const { store, changes, pending } = core;
  const undos = new Map<string, Filed[]>();

  /** Refiles tasks in a way that can be undone. `changeFor` gives null for a task that it leaves alone. */
  async function refile(ids: string[], changeFor: (task: TaskRow) => Change | null): Promise<Undoable> {
    const filed: Filed[] = [];
    const count = await forEachInBatches(store, ids, (tx, task) => {
      const change = changeFor(task);
      if (!change) return false;
      const leftQuarantined = isQuarantined(changes.change(tx, task, change));
      const flags = { unread: task.unread, flagged: task.flagged };
      filed.push({
        seq: task.seq,
        messages: task.messages,
        leftQuarantined,
        reverse: { place: change.place && filingOf(task), flags },
      });
      return true;
    });
    if (count === 0) return { undo: null, count };
    const undo = newId('undo');
    undos.set(undo, filed);
    for (const stale of [...undos.keys()].slice(0, -UNDOS_KEPT)) undos.delete(stale);
    return { undo, count };
  }

  /** In a selection, what does not apply is passed over; asked of one task, it is an error. */
  function checkLone(ids: string[], check: (task: TaskRow) => void): void {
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
          ? { place: isQuarantined(task) ? 'inbox' : undefined, flags: { flagged: 0 } }
          : null,
      ),

    'requests.quarantine'({ ids }) {
      checkLone(ids, requireOpen);
      return refile(ids, (task) => (isInInbox(task) ? quarantineOf(core, task) : null));
    },

    'tasks.snooze'({ ids, until }) {
      checkLone(ids, requireOpen);
      if (until === null)
        return refile(ids, (task) => (task.bucket === 'snoozed' ? { place: 'inbox' } : null));
      for (const task of ids.map((id) => requireTask(store, id)).filter(isInInbox))
        checkSnooze(core, task, until);
      return refile(ids, (task) => (isInInbox(task) ? { place: { snoozedUntil: until } } : null));
    },

    'tasks.mark': ({ ids, unread }) =>
      refile(ids, (task) => (task.unread === Number(unread) ? null : { flags: { unread: unread ? 1 : 0 } })),

    async 'tasks.decline'({ ids, reason, undoable }) {
      const answer = { kind: 'decline' as const, text: reason, files: [], author: 'owner' };
      checkLone(ids, (task) => checkAnswer(task, answer));
      const token = newId('send');
      const count = await forEachInBatches(store, ids, (tx, task) => {
        if (isTerminal(task.state) || task.direction === 'outgoing' || isBeingAnswered(store, task))
          return false;
        pending.answer(tx, [task], answer, undoable, token);
        return true;
      });
      return { undo: undoable && count > 0 ? token : null, count };
    },

    'undo.apply': ({ token }) =>
      store.write((tx) => {
        const ids = pending.takeBack(tx, token);
        for (const { seq, messages, leftQuarantined, reverse } of undos.get(token) ?? []) {
          const task = taskBySeq(store, seq);
          // After a new message or a quarantine, going back would let out what the owner has not approved.
          if (task?.messages === messages && isQuarantined(task) === leftQuarantined)
            ids.push(changes.change(tx, task, reverse).id);
        }
        undos.delete(token);
        if (ids.length === 0) throw new IntrayError('conflict', 'It is too late to undo that.');
        return { ids };
      }),
  };
}
