// The owner's procedures for outgoing tasks: send, follow up, approve, cancel, retry and wait.
import type { OutboundStatus } from '../../contract/outbound.ts';
import { SENDING_IS_PAUSED } from '../../contract/pauses.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { TaskSummary } from '../../contract/tasks.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { createGuardedClient } from '../../shared/http/guarded-client.ts';
import type { Lookup } from '../../shared/http/lookup.ts';
import { announceArrival } from '../tasks/announce.ts';
import { endTask } from '../tasks/answers.ts';
import { alreadyFinished, type TaskListener } from '../tasks/changes.ts';
import type { TaskRow } from '../tasks/rows.ts';
import type { OutgoingTasks } from '../tasks/outgoing.ts';
import { checkAllowance, restartTurns, setAllowance } from '../tasks/turns.ts';
import { requireSeen } from '../tasks/seen.ts';
import { readSummary } from '../tasks/views.ts';
import { cleanKey } from '../../a2a/client/address.ts';
import { composeFollowUp, composeTask, dueAgain, followUpMessage, requireSent } from './compose.ts';
import { createOutbox, type Outbox } from './outbox.ts';
import { resolveRecipient } from './recipients.ts';
import { remoteHandlers } from './remotes.ts';
import { type ConnectedMail, createConnectedMail } from './connected-mail.ts';
import {
  dropFromOutbox,
  emptyOutbox,
  mayHaveRun,
  nextInOutbox,
  NO_PROBLEM,
  type Sent,
  setMayHaveRun,
  updateSent,
} from './rows.ts';

function cancelNote({ row }: Sent, author: string, mayHaveArrived: boolean): string {
  const who = author === 'owner' ? 'You' : author;
  if (row.remoteTaskId !== null) return `${who} canceled this task.`;
  return mayHaveArrived
    ? `${who} canceled this task. They never confirmed that it arrived.`
    : `${who} canceled this task before it was sent.`;
}

export function createOutbound(
  core: TaskCore,
  options: { lookup: Lookup },
): {
  handlers: Handlers<`outbound.${string}`>;
  tasks: OutgoingTasks;
  mail: ConnectedMail;
  taskListener: TaskListener;
} & Pick<Outbox, 'fetchNow'> {
  const { store, clock, changes, settings, lifecycle } = core;
  const client = createGuardedClient(options.lookup);
  lifecycle.onStop(client.close);
  const outbox = createOutbox(core, client);

  function queued(tx: Transaction, task: TaskRow): TaskSummary {
    outbox.rowChanged(tx, task.seq);
    return readSummary(store, task);
  }

  core.pending.onFollowUp((tx, task, answer) => {
    const changed = composeFollowUp(tx, core, requireSent(store, task.id), answer);
    outbox.rowChanged(tx, task.seq);
    return changed;
  });

  function readStatus(id: string): OutboundStatus {
    const { task, row, remote } = requireSent(store, id);
    const isPaused = settings.get().webhooksPaused && row.nextAttemptAt !== null;
    return {
      address: remote.address,
      state: row.state,
      remoteTaskId: row.remoteTaskId,
      problem: isPaused ? SENDING_IS_PAUSED : row.problem,
      needsKey: row.needsKey === 1,
      mayHaveRun: row.state === 'stuck' && mayHaveRun(store, task.seq),
      nextAttemptAt: isPaused ? null : row.nextAttemptAt,
      isPaused,
    };
  }

  const tasks: OutgoingTasks = {
    checkFollowUp: ({ id }, content) => void followUpMessage(requireSent(store, id), content),
    cancel(tx, { id }, author) {
      const sent = requireSent(store, id);
      const { task, row } = sent;
      if (task.state === 'canceled') return task;
      if (isTerminal(task.state)) throw alreadyFinished(task, 'It cannot be canceled.');
      const mayHaveArrived = mayHaveRun(store, task.seq);
      // An upload whose last byte has not left is broken off, so that it never arrives.
      if (!mayHaveArrived && nextInOutbox(store, task.seq) !== undefined) outbox.interrupt(tx, task.seq);
      emptyOutbox(tx, task.seq);
      // If the whole of the first message has left, the cancel is sent once the response gives the remote task's id.
      const next =
        row.remoteTaskId === null
          ? { ...NO_PROBLEM, state: 'settled' as const, nextAttemptAt: null }
          : dueAgain(row, clock.now());
      updateSent(tx, task.seq, { ...next, cancelWanted: 1 });
      const canceled = endTask(tx, changes, task, 'canceled', cancelNote(sent, author, mayHaveArrived));
      outbox.rowChanged(tx, task.seq);
      return changes.change(tx, canceled, { flags: { unread: 0 } });
    },
  };

  const handlers: Handlers<`outbound.${string}`> = {
    ...remoteHandlers(core, client, outbox),

    'outbound.send': (input, { actor }) =>
      store.write((tx) => {
        const target = resolveRecipient(core, input, actor);
        const task = composeTask(tx, core, input, target, actor);
        if (task.unread) tx.afterCommit(() => announceArrival(core, task));
        return queued(tx, task);
      }),

    'outbound.followUp': ({ id, seen, ...content }) =>
      store.write((tx) => {
        const { task } = requireSent(store, id);
        requireSeen(store, task, seen);
        core.pending.sendNow(tx, task);
        return queued(tx, composeFollowUp(tx, core, requireSent(store, id), { ...content, author: 'owner' }));
      }),

    'outbound.approve': ({ id, turns }) =>
      store.write((tx) => {
        const { task, row } = requireSent(store, id);
        if (row.state !== 'review')
          throw new IntrayError('conflict', `Task ${task.id} is not waiting for your approval.`, {
            hint: task.hasDraft ? '`intray drafts show` has the follow-up that is.' : undefined,
          });
        checkAllowance(store, task, turns);
        restartTurns(tx, task);
        if (turns) setAllowance(tx, task, turns);
        updateSent(tx, task.seq, dueAgain(row, clock.now()));
        return queued(tx, changes.approve(tx, task));
      }),

    'outbound.cancel': ({ id }) =>
      store.write((tx) => readSummary(store, tasks.cancel(tx, requireSent(store, id).task, 'owner'))),

    'outbound.retry': ({ id, key: givenKey, skip }) =>
      store.write((tx) => {
        const { task, row } = requireSent(store, id);
        if (row.state === 'review')
          throw new IntrayError('conflict', `Task ${task.id} is waiting for your approval.`);
        if (isTerminal(task.state) && row.state === 'settled')
          throw alreadyFinished(task, 'There is nothing to retry.');
        const key = cleanKey(givenKey);
        // A retry while the message is on its way is no consent to send it twice.
        const entrySeq = row.state === 'stuck' ? nextInOutbox(store, task.seq) : undefined;
        if (skip) {
          if (row.remoteTaskId === null || entrySeq === undefined)
            throw new IntrayError('conflict', `Task ${task.id} has no stuck follow-up to skip.`);
          dropFromOutbox(tx, task.seq, entrySeq);
          changes.change(tx, task, {
            entry: { side: 'note', note: 'You chose not to send your message again.' },
          });
        } else setMayHaveRun(tx, task.seq, entrySeq, false);
        updateSent(tx, task.seq, {
          ...NO_PROBLEM,
          ...(key !== undefined && { key, isKeyNew: 1 }),
          // A queued task is fetched at once, whereas a followed one would first wait on a stream.
          state: 'queued',
          nextAttemptAt: clock.now(),
        });
        tx.sql('UPDATE remotes SET cardAt = 0 WHERE id = ? AND ?').run(
          row.remoteId,
          Number(row.problem !== null),
        );
        outbox.rowChanged(tx, task.seq);
        return null;
      }),

    'outbound.queued': () =>
      store
        .sql<TaskRow>(
          `SELECT tasks.* FROM remotes CROSS JOIN sentTasks ON remoteId = remotes.id CROSS JOIN tasks ON seq = taskSeq
           WHERE sentTasks.state = 'queued' ORDER BY seq`,
        )
        .all()
        .map((task) => readSummary(store, task)),

    'outbound.status': ({ id }) => readStatus(id),

    async 'outbound.wait'({ id, until, ms }, { signal }) {
      const { seq } = requireSent(store, id).task;
      function isOver(): boolean {
        const { state, problem } = readStatus(id);
        if (until === 'tried') return state !== 'queued' || problem !== null;
        return state !== 'queued' && state !== 'following';
      }
      const deadline = clock.now() + ms;
      while (!isOver() && (await outbox.waitForChange(seq, deadline - clock.now(), signal)));
      return readStatus(id);
    },
  };
  return {
    handlers,
    tasks,
    mail: createConnectedMail(core, outbox, tasks),
    taskListener: outbox.taskListener,
    fetchNow: outbox.fetchNow,
  };
}
