// Queues runs and starts them within the responder's caps. A run is one execution of a responder on one task.
import type { Assistance } from '../../contract/drafts.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Responder } from '../../contract/responders.ts';
import { HOUR } from '../../shared/clock.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { contactById } from '../directory/contacts.ts';
import { isAwaitingRules, isWithoutResponder } from '../tasks/arrival.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Leases } from './leases.ts';
import type { Drafts } from './drafts.ts';
import type { FreeTasks } from './free-tasks.ts';
import { alreadyFinished, type TaskChange, type TaskListener } from '../tasks/changes.ts';
import { isCleared, lastSpeaker, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import type { Programs } from './programs/programs.ts';
import type { Responders } from './responders.ts';
import { createRunner, type RunRow } from './runner.ts';
import { countThreadRun, deleteThreadState, resetThreadRuns, threadRunCount } from './thread-state.ts';
import { isLocal } from '../../contract/is-local.ts';
import { dropAllQuestions, dropQuestions, recordAnswer } from './owner-questions.ts';
import { isFromOwner } from '../tasks/entries.ts';

export interface RunQueue {
  taskListener: TaskListener;
  /** Takes a new task once the owner's rules have run. */
  afterRules(tx: Transaction, task: TaskRow): void;
  get(task: TaskRow): Assistance['run'];
  /** Why the owner cannot start a run on this task now. */
  redoError(task: TaskRow): IntrayError | undefined;
  redo(tx: Transaction, task: TaskRow, note: string): void;
  /** Aborts the task's run if it is running, and deletes it. */
  drop(tx: Transaction, task: TaskRow): void;
  dropAll(tx: Transaction, agentId: string): void;
  /** Starts the queued runs that a change of settings has made room for. */
  resume(): void;
  answersUnattended(task: TaskRow): boolean;
}

interface Dependencies {
  responders: Responders;
  programs: Programs;
  drafts: Drafts;
  leases: Leases;
  freeTasks: FreeTasks;
}

/** An A2A server has one context for a thread, which one run has at a time. */
const THREAD_IS_BUSY = `EXISTS (SELECT 1 FROM runs AS other CROSS JOIN tasks AS busy ON busy.seq = other.taskSeq
  CROSS JOIN tasks AS own ON own.seq = runs.taskSeq
  WHERE other.agentId = runs.agentId AND other.state = 'running'
    AND busy.contactId = own.contactId AND busy.contextId = own.contextId)`;

const PAUSED = 'Responders are paused.';

export function createRunQueue(
  core: TaskCore,
  { responders, programs, drafts, leases, freeTasks }: Dependencies,
): RunQueue {
  const { store, clock, settings, ownerEvents, lifecycle, gate } = core;
  const { sql } = store;
  const runner = createRunner(core, { responders, programs, drafts, end });
  // Caches `cappedUntil`, so that a flood of messages does not count the hour's runs for each one.
  const knownCaps = new WeakMap<Responder, number>();
  let isStopping = false;

  const isPaused = (): boolean => settings.get().respondersPaused;

  function notifyChanged(tx: Transaction, { id, seq }: TaskRow): void {
    tx.afterCommit(() => {
      ownerEvents.changed('tasks', id);
      freeTasks.recheck(seq);
    });
  }

  /** When the hourly cap next lets a run start, or undefined if one may start now. */
  function cappedUntil(responder: Responder): number | undefined {
    const { agent, runsPerHour } = responder;
    if (runsPerHour === 0) return undefined;
    const known = knownCaps.get(responder) ?? 0;
    if (known > clock.now()) return known;
    const until = sql<number>(
      'SELECT at + ? FROM runStarts WHERE agentId = ? AND at > ? ORDER BY at DESC LIMIT 1 OFFSET ?',
    )
      .pluck()
      .get(HOUR, agent, clock.now() - HOUR, runsPerHour - 1);
    knownCaps.set(responder, until ?? 0);
    return until;
  }

  function setState(tx: Transaction, run: RunRow, state: RunRow['state'], error: string | null = null): void {
    tx.sql('UPDATE runs SET state = ?, error = ? WHERE id = ?').run(state, error, run.id);
  }

  function start(tx: Transaction, run: RunRow, responder: Responder): void {
    const task = taskBySeq(store, run.taskSeq) as TaskRow;
    notifyChanged(tx, task);
    if (!run.byOwner && contactById(store, task.contactId).trust === 'blocked')
      return setState(tx, run, 'failed', 'The responder did not run, since the sender is now blocked.');
    if (threadRunCount(store, task) >= responder.turnsPerThread)
      return setState(
        tx,
        run,
        'failed',
        `The responder has had its ${responder.turnsPerThread} turns in this thread, so it stopped in case two agents are looping. It carries on once you answer or run it yourself.`,
      );
    countThreadRun(tx, task);
    if (responder.runsPerHour > 0) {
      tx.sql('DELETE FROM runStarts WHERE agentId = ? AND at <= ?').run(run.agentId, clock.now() - HOUR);
      tx.sql('INSERT INTO runStarts (agentId, at) VALUES (?, ?)').run(run.agentId, clock.now());
    }
    setState(tx, run, 'running');
    runner.start(tx, run, task, responder);
  }

  /** Marks runs as running in the transaction that stored their message, so that they wait for no second commit. */
  function startDue(tx: Transaction, agentId: string): void {
    const responder = responders.get(agentId);
    if (!responder || isPaused() || isStopping || !gate.mayAct()) return;
    const running = sql<number>(`SELECT count(*) FROM runs WHERE agentId = ? AND state = 'running'`).pluck();
    while ((running.get(agentId) ?? 0) < responder.concurrentRuns) {
      const next = sql<RunRow>(
        `SELECT * FROM runs WHERE agentId = ? AND state = 'queued'
           AND (SELECT contactId FROM tasks WHERE seq = taskSeq) NOT IN (SELECT value FROM json_each(?))
           AND NOT (? AND ${THREAD_IS_BUSY})
         ORDER BY byOwner DESC, id LIMIT 1`,
      ).get(agentId, JSON.stringify(gate.stuckContactIds()), Number(responder.program.kind === 'a2a'));
      if (!next) return;
      const until = next.byOwner ? undefined : cappedUntil(responder);
      if (until !== undefined) return tx.afterCommit(() => job.runBy(until));
      start(tx, next, responder);
    }
  }

  /** Deletes the run, or keeps it with its error for the owner to see. */
  function end(
    tx: Transaction,
    run: RunRow,
    task: TaskRow,
    error?: string,
    state: RunRow['state'] = 'failed',
  ): void {
    if (error === undefined) tx.sql('DELETE FROM runs WHERE id = ?').run(run.id);
    else setState(tx, run, state, error);
    notifyChanged(tx, task);
    startDue(tx, run.agentId);
  }

  function drop(tx: Transaction, task: TaskRow): void {
    if (dropQuestions(tx, core, task)) notifyChanged(tx, task);
    const run = sql<RunRow>('SELECT * FROM runs WHERE taskSeq = ?').get(task.seq);
    if (!run) return;
    runner.abort(tx, run);
    end(tx, run, task);
  }

  function queue(tx: Transaction, task: TaskRow, byOwner: 0 | 1, note: string): void {
    tx.sql(`INSERT INTO runs (taskSeq, agentId, state, byOwner, note) VALUES (?, ?, 'queued', ?, ?)`).run(
      task.seq,
      task.agentId,
      byOwner,
      note,
    );
    startDue(tx, task.agentId);
  }

  function needsAnswer(task: TaskRow): boolean {
    if (isAwaitingRules(store, task) || isWithoutResponder(store, task)) return false;
    return lastSpeaker(store, task) === 'them' && drafts.get(task)?.stale !== false && !leases.get(task);
  }

  function goOnAfter(tx: Transaction, request: TaskRow): void {
    const next = recordAnswer(tx, request);
    if (!next) return;
    resetThreadRuns(tx, next.task);
    queue(tx, next.task, next.byOwner, next.note);
    notifyChanged(tx, next.task);
  }

  function onTaskChange(
    tx: Transaction,
    { before, task, entry, isRecovered, awaitsRules }: TaskChange,
  ): void {
    if (isLocal(task)) return goOnAfter(tx, task);
    if (!responders.get(task.agentId) || task.direction === 'outgoing') return;
    const isDue = task.bucket === 'waiting' && isCleared(task) && !isRecovered;
    if (!before) return isDue && !awaitsRules ? queue(tx, task, 0, '') : undefined;

    if (isFromOwner(entry)) resetThreadRuns(tx, task);
    const isOver = isTerminal(task.state) && !isTerminal(before.state);
    const isSuperseded = entry !== null && entry.side !== 'note' && !runner.isWriting(task);
    if (isOver || isSuperseded || !isCleared(task)) drop(tx, task);
    if (isOver) runner.cancelLocalTask(tx, task);
    if (isDue && (entry?.side === 'them' || !isCleared(before)) && needsAnswer(task)) queue(tx, task, 0, '');
  }

  /** Aborts each running run that matches, and marks it as interrupted. */
  function interrupt(tx: Transaction, why: string, matches: (run: RunRow) => boolean): void {
    const running = sql<RunRow>(`SELECT * FROM runs WHERE agentId = ? AND state = 'running'`);
    for (const run of responders.all().flatMap(({ agent }) => running.all(agent).filter(matches))) {
      runner.abort(tx, run);
      end(tx, run, taskBySeq(store, run.taskSeq) as TaskRow, why, 'interrupted');
    }
  }

  const job = lifecycle.schedule('responders', async () => {
    for (const { program } of responders.all()) programs.warmUp(program);
    if (responders.all().length > 0)
      await store.write((tx) => {
        interrupt(
          tx,
          'Intray stopped before it had stored the result of this run.',
          (run) => !runner.has(run),
        );
        if (isPaused()) interrupt(tx, 'Responders were paused during this run.', () => true);
        for (const { agent } of responders.all()) startDue(tx, agent);
      });
    return null;
  });

  runner.onLost(() => job.runBy(0));
  settings.onChange(() => job.runBy(0));
  gate.onChange(() => job.runBy(0));
  lifecycle.onStop(() => {
    isStopping = true;
    return runner.stop();
  });

  function redoError(task: TaskRow): IntrayError | undefined {
    if (isTerminal(task.state)) return alreadyFinished(task, 'There is nothing to draft.');
    if (task.direction === 'outgoing')
      return new IntrayError('unsupported_operation', 'Responders answer incoming tasks only.');
    if (!responders.get(task.agentId))
      return new IntrayError('not_found', "This task's agent has no responder.");
    if (!isCleared(task))
      return new IntrayError(
        'forbidden',
        'No local agent sees a request or a flagged task until you approve it.',
      );
    return isPaused() ? new IntrayError('conflict', `${PAUSED} Resume them first.`) : undefined;
  }

  return {
    taskListener: { inTransaction: onTaskChange, beforeRemoval: deleteThreadState },
    afterRules(tx, task) {
      tx.afterCommit(() => freeTasks.recheck(task.seq));
      // A snooze hides a task from the owner alone, as it does when a run is under way.
      const isOpen = task.bucket === 'waiting' || task.bucket === 'snoozed';
      if (!responders.get(task.agentId) || !isOpen || !isCleared(task) || !needsAnswer(task)) return;
      if (!sql('SELECT 1 FROM runs WHERE taskSeq = ?').get(task.seq)) queue(tx, task, 0, '');
    },
    drop,
    redoError,
    resume: () => job.runBy(0),
    answersUnattended(task) {
      const responder = responders.get(task.agentId);
      if (!responder?.send || isPaused()) return false;
      const run = sql<RunRow>(`SELECT * FROM runs WHERE taskSeq = ? AND state IN ('queued', 'running')`).get(
        task.seq,
      );
      if (!run || (run.state === 'queued' && cappedUntil(responder) !== undefined)) return false;
      return runner.maySend(run, task);
    },
    get(task) {
      const run = sql<RunRow>('SELECT * FROM runs WHERE taskSeq = ?').get(task.seq);
      if (run?.state !== 'queued') return run ? { state: run.state, error: run.error } : null;
      if (isPaused()) return { state: 'queued', error: PAUSED };
      if (!gate.mayAct(task.contactId))
        return { state: 'queued', error: 'Mail that the relay held comes in first.' };
      const responder = responders.get(task.agentId);
      const isCapped = responder && !run.byOwner && cappedUntil(responder) !== undefined;
      return {
        state: 'queued',
        error: isCapped ? `The responder has had its ${responder.runsPerHour} runs for this hour.` : null,
      };
    },
    redo(tx, task, note) {
      const error = redoError(task);
      if (error) throw error;
      drop(tx, task);
      resetThreadRuns(tx, task);
      queue(tx, task, 1, note);
      notifyChanged(tx, task);
    },
    dropAll(tx, agentId) {
      dropAllQuestions(tx, core, agentId);
      for (const run of tx.sql<RunRow>('DELETE FROM runs WHERE agentId = ? RETURNING *').all(agentId)) {
        runner.abort(tx, run);
        notifyChanged(tx, taskBySeq(store, run.taskSeq) as TaskRow);
      }
    },
  };
}
