// What every caller's operation passes through, on any listener, so that none reveals a final state too early.
import { setMaxListeners } from 'node:events';
import type { Backend, RequestContext, SendResult } from '../../a2a/backend.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { SECOND } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { cancelUnshown } from './cancel-unshown.ts';
import { taskById } from './rows.ts';
import type { TaskCore } from './task-core.ts';

/** Longer than the gate's short wait, after which a relay that is out of reach holds up nobody. */
const LONGEST_WAIT_MS = 20 * SECOND;

const hasEnded = ({ task }: SendResult): boolean => isTerminal(task.state);

export function guardBackend(core: TaskCore, backend: Backend): Backend {
  const { endings, gate, clock, store, reserve } = core;

  /** Nobody reads the answer to a replay. */
  const mustWait = ({ contact, replay }: RequestContext, taskId: string | undefined): taskId is string =>
    taskId !== undefined && !replay && endings.isUnconfirmed(contact.id, taskId);

  /** A contact's list may hold the task that they sent as a stranger. */
  function asSenderOf(context: RequestContext, taskId: string): RequestContext {
    const id = context.contact.firstTaskHash && taskById(store, taskId)?.contactId;
    return id ? { ...context, contact: { ...context.contact, id } } : context;
  }

  async function untilShowable({ contact }: RequestContext, taskIds: string[]): Promise<void> {
    const controller = new AbortController();
    const message = "The task has changed, and the inbox's relay has yet to confirm it. Try again.";
    const giveUp = (): void =>
      controller.abort(new IntrayError('unavailable', message, { retryAfterSeconds: 5 }));
    const cancelTimer = clock.after(LONGEST_WAIT_MS, giveUp);
    // A request may have come over the connection that closes, and must not then count as a showing.
    const link = gate.link();
    const stopListening = gate.onChange(() => link && gate.link() !== link && giveUp());
    setMaxListeners(0, controller.signal);
    try {
      await Promise.all(taskIds.map((id) => endings.beforeShowing(contact.id, id, controller.signal)));
    } finally {
      cancelTimer();
      stopListening();
    }
  }

  function read<Result>(
    context: RequestContext,
    taskId: string,
    run: () => Result | Promise<Result>,
  ): Result | Promise<Result> {
    return mustWait(context, taskId) ? untilShowable(context, [taskId]).then(run) : run();
  }

  /** A refusal may name the final state, and so may the answer to a retry. Neither has stored anything. */
  async function write<Result>(
    context: RequestContext,
    taskId: string,
    run: () => Result | Promise<Result>,
    showsEnding: (result: Result) => boolean,
  ): Promise<Result> {
    try {
      const result = await run();
      if (!showsEnding(result) || !mustWait(context, taskId)) return result;
    } catch (error) {
      if (!mustWait(context, taskId)) throw error;
    }
    await untilShowable(context, [taskId]);
    return run();
  }

  return {
    ...backend,
    send(context, send) {
      reserve.requireWhole();
      return write(
        context,
        send.message.taskId ?? send.operationId,
        () => backend.send(context, send),
        hasEnded,
      );
    },
    upload(context, file) {
      reserve.requireWhole();
      return backend.upload(context, file);
    },
    async cancelTask(context, taskId) {
      if (
        context.replay &&
        (await store.write((tx) => cancelUnshown(tx, core, context.contact.id, taskId))) === 'deleted'
      )
        return { id: taskId, state: 'canceled', json: '{}' };
      const canceled = await write(
        context,
        taskId,
        () => backend.cancelTask(context, taskId),
        () => false,
      );
      // It is stored, so this wait has no limit that would turn it into a refusal.
      if (mustWait(context, taskId)) await endings.beforeShowing(context.contact.id, taskId);
      return canceled;
    },
    getTask: (context, taskId, historyLength) =>
      read(context, taskId, () => backend.getTask(context, taskId, historyLength)),
    watch: (context, taskId, ...rest) => read(context, taskId, () => backend.watch(context, taskId, ...rest)),
    listDeliveries: (context, taskId, id) =>
      read(context, taskId, () => backend.listDeliveries(context, taskId, id)),
    redeliver: (context, taskId, ...ids) =>
      read(context, taskId, () => backend.redeliver(context, taskId, ...ids)),

    async listTasks(context, query) {
      const cleared = new Set<string>();
      for (;;) {
        const page = await backend.listTasks(context, query);
        const early = page.tasks.filter(
          ({ id }) => mustWait(asSenderOf(context, id), id) && !cleared.has(id),
        );
        if (early.length === 0) return page;
        await Promise.all(early.map(({ id }) => untilShowable(asSenderOf(context, id), [id])));
        for (const { id } of early) cleared.add(id);
        if (early.every(({ id, state }) => taskById(store, id)?.state === state)) return page;
      }
    },
  };
}
