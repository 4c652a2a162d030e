// Carries out each run that run-queue.ts starts, and sends its result or saves it as a draft.
import { setImmediate } from 'node:timers/promises';
import type { Assistance } from '../../contract/drafts.ts';
import { messageOf } from '../../shared/errors.ts';
import { RESPONDER_LIMITS, type Responder } from '../../contract/responders.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { editOfDraft } from '../tasks/composer-text.ts';
import type { Drafts } from './drafts.ts';
import { sendAnswer } from '../tasks/answers.ts';
import { type Flag, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import { spendAllowance } from '../tasks/turns.ts';
import { readOwnerText } from './notes.ts';
import { runInputFor, type LocalIds, type RunResult } from './run-input.ts';
import { authorOf, type Programs } from './programs/programs.ts';
import { maySend, type Responders } from './responders.ts';
import { saveLocalIds, takeLocalContextId, takeLocalTask } from './thread-state.ts';
import { askOwner, dropQuestions, ownerAnswersOf, takeAnsweredTask } from './owner-questions.ts';

export interface RunRow extends NonNullable<Assistance['run']> {
  id: number;
  taskSeq: number;
  agentId: string;
  byOwner: Flag;
  note: string;
}

/** `start`, `abort` and `cancelLocalTask` act after the commit. */
export interface Runner {
  start(tx: Transaction, run: RunRow, task: TaskRow, responder: Responder): void;
  abort(tx: Transaction, run: RunRow): void;
  cancelLocalTask(tx: Transaction, task: TaskRow): void;
  has(run: RunRow): boolean;
  maySend(run: RunRow, task: TaskRow): boolean;
  /** Whether the change being made to this task is its run's own progress update. */
  isWriting(task: TaskRow): boolean;
  /** Called when the end of a run could not be stored. */
  onLost(listener: () => void): void;
  stop(): Promise<void>;
}

interface Dependencies {
  responders: Responders;
  programs: Programs;
  drafts: Drafts;
  end(tx: Transaction, run: RunRow, task: TaskRow, error?: string): void;
}

export function createRunner(core: TaskCore, { responders, programs, drafts, end }: Dependencies): Runner {
  const { store, home, log, changes, streams, settings, gate } = core;
  const controllers = new Map<number, AbortController>();
  const unfinished = new Set<Promise<void>>();
  let writingSeq: number | undefined;
  let onLost: (() => void) | undefined;

  function track(work: Promise<void>): void {
    const settled = work
      .catch((error: unknown) => log.warn({ err: error }, 'a responder run could not be finished'))
      .finally(() => unfinished.delete(settled));
    unfinished.add(settled);
  }

  /** Checked again before each chunk, update and answer, since the owner may have changed the settings. */
  function maySendNow(run: RunRow, task: TaskRow): boolean {
    const responder = responders.get(run.agentId);
    if (!responder || run.byOwner || settings.get().respondersPaused) return false;
    return maySend(store, responder, task) && !isBeingAnswered(store, task);
  }

  /** Returns undefined once something else has ended the run. */
  function runningTask(run: RunRow): TaskRow | undefined {
    const isLive = store.sql(`SELECT 1 FROM runs WHERE id = ? AND state = 'running'`).get(run.id);
    return isLive ? taskBySeq(store, run.taskSeq) : undefined;
  }

  function writeOn(run: RunRow, work: (tx: Transaction, task: TaskRow) => void): Promise<void> {
    return store.write((tx) => {
      const task = runningTask(run);
      if (task) work(tx, task);
    });
  }

  async function execute(
    run: RunRow,
    responder: Responder,
    local: LocalIds,
    signal: AbortSignal,
  ): Promise<void> {
    // Let the response to the caller go out first, since starting a process blocks the event loop.
    await setImmediate();
    const first = signal.aborted ? undefined : runningTask(run);
    if (!first) return;
    const author = authorOf(responder.program);
    // A run that may not send at its start only drafts, even if it is allowed to later.
    let isUnattended = maySendNow(run, first);
    let updates = 0;
    let progressStatus: string | null = null;

    function sendsTo(task: TaskRow | undefined): task is TaskRow {
      isUnattended &&= task !== undefined && !signal.aborted && maySendNow(run, task);
      return isUnattended;
    }

    function onChunk(text: string): void {
      const task = isUnattended && text !== '' ? runningTask(run) : undefined;
      if (task && sendsTo(task)) streams.sendChunk(task, text);
    }

    function onProgress(text: string): void {
      if (!isUnattended || text.trim() === '' || updates === RESPONDER_LIMITS.progressUpdates) return;
      updates += 1;
      const written = writeOn(run, (tx, task) => {
        if (!sendsTo(task)) return;
        writingSeq = task.seq;
        try {
          progressStatus = sendAnswer(tx, changes, task, { kind: 'update', text, files: [], author }).status;
        } finally {
          writingSeq = undefined;
        }
      });
      track(written);
    }

    function finish(tx: Transaction, task: TaskRow, result: RunResult, notes: string[]): void {
      const { local: ids, thought, forOwner, ...content } = result;
      if (forOwner) {
        askOwner(tx, core, run, task, { ...result, author });
        return end(tx, run, task);
      }
      dropQuestions(tx, core, task);
      const answer = { ...content, author };
      if (ids) saveLocalIds(tx, task, ids);
      const isSent = sendsTo(task);
      if (isSent) spendAllowance(tx, task);
      end(tx, run, task);
      // A draft keeps no reasoning, since the owner approves only what they are shown.
      if (isSent) sendAnswer(tx, changes, task, responder.shareThought ? { ...answer, thought } : answer);
      else drafts.save(tx, task, { ...answer, notes });
    }

    /** Returns the task to `submitted` if it still shows this run's progress, since the work has stopped. */
    function revertProgress(tx: Transaction): void {
      const task = taskBySeq(store, run.taskSeq);
      if (task?.state === 'working' && task.status === progressStatus)
        changes.change(tx, task, { to: { state: 'submitted', status: null } });
    }

    const dropChunks = (): void => streams.dropChunks(first);
    signal.addEventListener('abort', dropChunks);
    try {
      const ownerText = await readOwnerText(home, responder);
      signal.throwIfAborted();
      const input = runInputFor(store, first, ownerText);
      const ownerAnswers = ownerAnswersOf(store, first);
      if (ownerAnswers.length > 0) input.ownerAnswers = ownerAnswers;
      const draft = drafts.get(first);
      const edit = draft ? editOfDraft(store, first.id, draft.version) : undefined;
      if (run.note !== '' || edit !== undefined)
        Object.assign(input, { note: run.note || undefined, draft: edit ?? draft?.text });
      const result = await programs.run(responder, { input, signal, local, onChunk, onProgress });
      // The laptop may have slept during the run, while the sender corrected or canceled the task.
      await gate.untilOpen(first.contactId, signal);
      await writeOn(run, (tx, task) => {
        tx.afterCommit(() => queueMicrotask(dropChunks));
        finish(
          tx,
          task,
          result,
          input.notes.map(({ name }) => name),
        );
      });
    } catch (error) {
      if (signal.aborted) return;
      dropChunks();
      await writeOn(run, (tx, task) => {
        if (local.contextId && !local.isUnsettled && !local.ownerParts)
          saveLocalIds(tx, task, { contextId: local.contextId });
        end(tx, run, task, messageOf(error));
      });
    } finally {
      if (updates > 0) await store.write(revertProgress);
    }
  }

  return {
    start(tx, run, task, responder) {
      const controller = new AbortController();
      const local =
        responder.program.kind === 'a2a'
          ? (takeAnsweredTask(tx, task) ?? {
              contextId: takeLocalContextId(tx, task),
              task: takeLocalTask(tx, task),
            })
          : {};
      controllers.set(run.id, controller);
      tx.afterCommit(() => {
        const done = execute(run, responder, local, controller.signal).finally(() =>
          controllers.delete(run.id),
        );
        track(done);
        done.catch(() => onLost?.());
      });
    },
    abort: (tx, run) => tx.afterCommit(() => controllers.get(run.id)?.abort()),
    cancelLocalTask(tx, task) {
      const program = responders.get(task.agentId)?.program;
      if (program?.kind !== 'a2a') return;
      const open = takeLocalTask(tx, task);
      if (open) tx.afterCommit(() => track(programs.cancelLocalTask(program, open.id)));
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
