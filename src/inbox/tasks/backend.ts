import type { Backend, RequestContext } from '../../a2a/backend.ts';
import { LIMITS } from '../../shared/limits.ts';
import { CANCELED_TEXT } from '../../a2a/model/new-task.ts';
import { checkCancel, nextState } from '../../a2a/model/transitions.ts';
import { SECOND } from '../../shared/clock.ts';
import type { TaskSnapshot } from '../../a2a/model/a2a-types.ts';
import { withOffer } from './key-offers.ts';
import type { TaskCore } from './task-core.ts';
import { endTask } from './answers.ts';
import { listForCaller } from './caller-list.ts';
import { fileBytes } from './files.ts';
import { type AddWebhook, callersTask, createIntake } from './intake.ts';
import type { TaskRow } from './rows.ts';
import { snapshotOf } from './snapshots.ts';
import { createUploads } from './uploads.ts';

type TaskBackend = Pick<Backend, 'send' | 'getTask' | 'listTasks' | 'cancelTask' | 'watch' | 'upload'>;

/** What callers may do with their own tasks. */
export function createTaskBackend(
  core: TaskCore,
  addWebhook: AddWebhook,
  answersUnattended: (task: TaskRow) => boolean,
): TaskBackend {
  const { store, changes, streams } = core;
  const uploads = createUploads(core);
  const receive = createIntake(core, uploads, addWebhook);

  let waits: Map<string, number> | undefined;
  core.directory.onChange(() => (waits = undefined));

  function waitFor(task: TaskRow): number {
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
    call: RequestContext,
    task: TaskRow,
    historyLength: number | undefined,
    by: 'fetched' | 'streamed',
  ): TaskSnapshot {
    streams.markCollected(task, by);
    const { placeholders } = call;
    const base64Of =
      placeholders &&
      ((fileId: number, size: number): string => placeholders.add(fileBytes(store, fileId, size)));
    const snapshot = snapshotOf(store, task, { historyLength, base64Of });
    return call.contact.kind === 'anonymous' ? withOffer(core, task, snapshot) : snapshot;
  }

  return {
    upload: uploads.upload,

    send: (call, send) =>
      store.write((tx) => {
        const received = receive(tx, call, send);
        if ('deleted' in received) return { task: received.deleted, waitMs: 0, held: false };
        const { task, first } = received;
        // Nobody reads the answer to held mail.
        if (call.request.arrival.held)
          return { task: snapshotOf(store, task, { historyLength: 0 }), waitMs: 0, held: false };
        const snapshot = first
          ? snapshotOf(store, task.hasFiles ? { ...task, hasFiles: 0 } : task, {
              historyLength: send.historyLength,
              history: first.json ?? JSON.stringify(first.message),
            })
          : show(
              call,
              task,
              send.historyLength ?? (task.bytes > LIMITS.echoedHistoryBytes ? 0 : undefined),
              'fetched',
            );
        return { task: snapshot, waitMs: waitFor(task), held: false };
      }),

    getTask: (call, taskId, historyLength) =>
      show(call, callersTask(core, call, taskId), historyLength, 'fetched'),

    listTasks: (call, query) => store.read(() => listForCaller(store, call.contact.id, query)),

    cancelTask: (call, taskId) =>
      store.write((tx) => {
        const task = callersTask(core, call, taskId);
        checkCancel(task);
        const state = nextState(task.state, 'cancel');
        if (state === task.state) return snapshotOf(store, task);
        return snapshotOf(
          store,
          endTask(tx, changes, task, state, CANCELED_TEXT, 'The sender canceled this task.'),
        );
      }),

    watch(call, taskId, watcher, historyLength) {
      const task = callersTask(core, call, taskId);
      watcher.task(show(call, task, historyLength, 'streamed'));
      return streams.watch(task, watcher);
    },
  };
}
