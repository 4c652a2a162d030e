import type { Backend, RequestContext } from '../../a2a/backend.ts';
import { LIMITS } from '../../shared/limits.ts';
import { CANCELED_TEXT } from '../../a2a/model/new-task.ts';
import { checkCancel, nextState } from '../../a2a/model/transitions.ts';
import { SECOND } from '../../shared/clock.ts';
import type { TaskSnapshot } from '../../a2a/model/a2a-types.ts';
import { withOffer } from './key-offer-status.ts';
import type { TaskCore } from './task-core.ts';
import { endTask } from './answers.ts';
import type { ArrivalRules } from './arrival.ts';
import { listForCaller } from './caller-list.ts';
import { deletedSnapshot, findDeleted } from './deleted.ts';
import { type AddWebhook, callersTask, createIntake, type Intake } from './intake.ts';
import { isQuarantined, taskById, type TaskRow } from './rows.ts';
import { readSnapshot } from './snapshots.ts';
import { createUploads } from './uploads.ts';

type TaskBackend = Pick<
  Backend,
  | 'files'
  | 'send'
  | 'hasOperation'
  | 'isApproved'
  | 'getTask'
  | 'listTasks'
  | 'cancelTask'
  | 'watch'
  | 'upload'
>;

/** What callers may do with their own tasks. */
export function createTaskBackend(
  core: TaskCore,
  addWebhook: AddWebhook,
  answersUnattended: (task: TaskRow) => boolean,
  rules: ArrivalRules,
  aroundIntake: (intake: Intake) => Intake,
): TaskBackend {
  const { store, changes, streams } = core;
  const uploads = createUploads(core);
  const receive = aroundIntake(createIntake(core, uploads, addWebhook, rules));

  let waits: Map<string, number> | undefined;
  core.directory.onChange(() => (waits = undefined));

  function blockingWaitMs(task: TaskRow): number {
    if (task.bucket !== 'waiting') return 0;
    waits ??= new Map(
      store
        .sql<[string, number]>('SELECT id, waitSeconds FROM contacts WHERE waitSeconds NOT NULL')
        .raw()
        .all(),
    );
    const seconds = waits.get(task.contactId);
    if (seconds !== undefined) return seconds * SECOND;
    return answersUnattended(task) ? LIMITS.defaultWaitMs : 0;
  }

  function show(
    context: RequestContext,
    task: TaskRow,
    historyLength: number | undefined,
    by: 'fetched' | 'streamed' = 'fetched',
  ): TaskSnapshot {
    streams.markCollected(task, by);
    return readSnapshot(store, context.contact.kind === 'anonymous' ? withOffer(store, task) : task, {
      historyLength,
    });
  }

  function showDeleted({ contact }: RequestContext, taskId: string): TaskSnapshot | undefined {
    const deleted = findDeleted(store, taskId, contact.id);
    return deleted && deletedSnapshot(store, deleted);
  }

  return {
    files: core.files,
    upload: uploads.upload,

    send: (context, send) =>
      store.write((tx) => {
        const received = receive(tx, context, send);
        if ('deleted' in received) return { task: received.deleted, waitMs: 0 };
        const { task, first } = received;
        // A replay has no reader, so skip the history and do not mark the task as collected.
        if (context.replay) return { task: readSnapshot(store, task, { historyLength: 0 }), waitMs: 0 };
        const { historyLength } = send;
        const snapshot = first
          ? readSnapshot(store, task, {
              historyLength,
              history: first.json,
            })
          : show(context, task, historyLength ?? (task.bytes > LIMITS.echoedHistoryBytes ? 0 : undefined));
        return { task: snapshot, waitMs: blockingWaitMs(task) };
      }),

    hasOperation: (_context, operationId) =>
      store
        .sql(
          `SELECT 1 FROM tasks WHERE id = :operationId UNION ALL SELECT 1 FROM deletedTasks WHERE id = :operationId
         UNION ALL SELECT 1 FROM operations WHERE id = :operationId`,
        )
        .get({ operationId }) !== undefined,

    isApproved({ contact }, taskId) {
      const task = taskById(store, taskId);
      return task?.contactId === contact.id && !isQuarantined(task);
    },

    getTask: (context, taskId, historyLength) =>
      showDeleted(context, taskId) ?? show(context, callersTask(core, context, taskId), historyLength),

    listTasks: (context, query) => store.read(() => listForCaller(store, context.contact.id, query)),

    cancelTask: (context, taskId) =>
      store.write((tx) => {
        const deleted = findDeleted(store, taskId, context.contact.id);
        if (deleted) {
          checkCancel(deleted);
          return deletedSnapshot(store, deleted);
        }
        const task = callersTask(core, context, taskId);
        checkCancel(task);
        const state = nextState(task.state, 'cancel');
        if (state === task.state) return readSnapshot(store, task);
        const note = 'The sender canceled this task.';
        return readSnapshot(store, endTask(tx, changes, task, state, CANCELED_TEXT, note));
      }),

    watch(context, taskId, watcher, historyLength) {
      const deleted = showDeleted(context, taskId);
      if (deleted) {
        watcher.task(deleted);
        return () => {};
      }
      const task = callersTask(core, context, taskId);
      watcher.task(show(context, task, historyLength, 'streamed'));
      return streams.watch(task, watcher);
    },
  };
}
