import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Assistance } from '../../contract/drafts.ts';
import { messageOf } from '../../shared/errors.ts';
import { RESPONDER_LIMITS, type Responder } from '../../contract/responders.ts';
import type { Core } from '../core.ts';
import type { Drafts } from './drafts.ts';
import { sendAnswer } from '../tasks/answers.ts';
import { type Flag, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import { runInputFor, type LocalIds, type RunResult } from './run-input.ts';
import { authorOf, type Programs } from './programs/programs.ts';
import { maySend, type Responders } from './responders.ts';
import { keepLocalIds, localContextOf, takeLocalTask } from './threads.ts';

export interface RunRow extends NonNullable<Assistance['run']> {
  id: number;
  taskSeq: number;
  agentId: string;
  byOwner: Flag;
  note: string;
}

/** Carries out runs and stores what comes of them. `start`, `abort` and `cancelLocalTask` act after the commit. */
export interface Runner {
  start(run: RunRow, task: TaskRow, responder: Responder): void;
  abort(run: RunRow): void;
  cancelLocalTask(task: TaskRow): void;
  has(run: RunRow): boolean;
  maySend(run: RunRow, task: TaskRow): boolean;
  /** The change being made to this task is a run's own progress update. */
  isWriting(task: TaskRow): boolean;
  /** Called when the end of a run could not be stored. */
  onLost(listener: () => void): void;
  stop(): Promise<void>;
}

interface Parts {
  responders: Responders;
  programs: Programs;
  drafts: Drafts;
  end(run: RunRow, task: TaskRow, error?: string): void;
}

export function createRunner(core: Core, { responders, programs, drafts, end }: Parts): Runner {
  const { store, log, changes, streams, settings } = core;
  const controllers = new Map<number, AbortController>();
  const unfinished = new Set<Promise<void>>();
  let writingSeq: number | undefined;
  let onLost: (() => void) | undefined;

  function track(work: Promise<void>): void {
    const settled = work
      .catch((error: unknown) => log.warn({ err: error }, 'a responder was not wound up'))
      .finally(() => unfinished.delete(settled));
    unfinished.add(settled);
  }

  /** Asked again before each word goes out, since the owner may have changed their mind. */
  function maySendNow(run: RunRow, task: TaskRow): boolean {
    const responder = responders.of(run.agentId);
    if (!responder || run.byOwner || settings.get().respondersPaused) return false;
    return maySend(store, responder, task) && !isBeingAnswered(store, task);
  }

  /** Undefined once something else has ended the run. */
  function taskOf(run: RunRow): TaskRow | undefined {
    const isLive = store.sql(`SELECT 1 FROM runs WHERE id = ? AND state = 'running'`).get(run.id);
    return isLive ? taskBySeq(store, run.taskSeq) : undefined;
  }

  function writeOn(run: RunRow, work: (task: TaskRow) => void): Promise<void> {
    return store.write(() => {
      const task = taskOf(run);
      if (task) work(task);
    });
  }

  async function carryOut(
    run: RunRow,
    responder: Responder,
    local: LocalIds,
    signal: AbortSignal,
  ): Promise<void> {
    // The caller's receipt goes out first, since starting a process holds up the event loop.
    await nextTurn();
    const first = signal.aborted ? undefined : taskOf(run);
    if (!first) return;
    const author = authorOf(responder.program);
    // A run that began as a draft stays one.
    let isUnattended = maySendNow(run, first);
    let updates = 0;
    let progressStatus: string | null = null;

    function sendsTo(task: TaskRow | undefined): task is TaskRow {
      isUnattended &&= task !== undefined && !signal.aborted && maySendNow(run, task);
      return isUnattended;
    }

    function onChunk(text: string): void {
      const task = isUnattended && text !== '' ? taskOf(run) : undefined;
      if (task && sendsTo(task)) streams.sendChunk(task, text);
    }

    function onProgress(text: string): void {
      if (!isUnattended || text.trim() === '' || updates === RESPONDER_LIMITS.progressUpdates) return;
      updates += 1;
      const written = writeOn(run, (task) => {
        if (!sendsTo(task)) return;
        writingSeq = task.seq;
        try {
          progressStatus = sendAnswer(changes, task, { kind: 'update', text, files: [], author }).status;
        } finally {
          writingSeq = undefined;
        }
      });
      track(written);
    }

    function finish(task: TaskRow, { local: ids, thought, ...content }: RunResult): void {
      const answer = { ...content, author };
      if (ids) keepLocalIds(store, task, ids);
      const isSent = sendsTo(task);
      end(run, task);
      // A draft keeps no reasoning, since the owner approves only what they are shown.
      if (isSent) sendAnswer(changes, task, responder.shareThought ? { ...answer, thought } : answer);
      else drafts.save(task, answer);
    }

    /** The caller was told that work is under way, and it no longer is. */
    function takeBackProgress(): void {
      const task = taskBySeq(store, run.taskSeq);
      if (task?.state === 'working' && task.status === progressStatus)
        changes.change(task, { to: { state: 'submitted', status: null } });
    }

    const takeBackChunks = (): void => streams.dropChunks(first);
    signal.addEventListener('abort', takeBackChunks);
    try {
      const job = runInputFor(store, first, responder);
      if (run.note !== '') Object.assign(job, { note: run.note, draft: drafts.get(first)?.text });
      const outcome = await programs.run(responder, { job, signal, local, onChunk, onProgress });
      await writeOn(run, (task) => {
        store.afterCommit(() => queueMicrotask(takeBackChunks));
        finish(task, outcome);
      });
    } catch (error) {
      if (signal.aborted) return;
      takeBackChunks();
      await writeOn(run, (task) => end(run, task, messageOf(error)));
    } finally {
      if (updates > 0) await store.write(takeBackProgress);
    }
  }

  return {
    start(run, task, responder) {
      const controller = new AbortController();
      const local =
        responder.program.kind === 'a2a'
          ? { contextId: localContextOf(store, task), task: takeLocalTask(store, task) }
          : {};
      controllers.set(run.id, controller);
      store.afterCommit(() => {
        const done = carryOut(run, responder, local, controller.signal).finally(() =>
          controllers.delete(run.id),
        );
        track(done);
        done.catch(() => onLost?.());
      });
    },
    abort: (run) => store.afterCommit(() => controllers.get(run.id)?.abort()),
    cancelLocalTask(task) {
      const program = responders.of(task.agentId)?.program;
      if (program?.kind !== 'a2a') return;
      const open = takeLocalTask(store, task);
      if (open) store.afterCommit(() => track(programs.cancelLocalTask(program, open.id)));
    },
    has: (run) => controllers.has(run.id),
    maySend: maySendNow,
    isWriting: (task) => writingSeq === task.seq,
    onLost: (listener) => void (onLost = listener),
    async stop() {
      for (const controller of controllers.values()) controller.abort();
      while (unfinished.size > 0) await Promise.all(unfinished);
    },
  };
}
