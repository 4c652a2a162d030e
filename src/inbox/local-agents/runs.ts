import type { Assistance } from '../../contract/drafts.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Responder } from '../../contract/responders.ts';
import { HOUR } from '../../shared/clock.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { contactById } from '../directory/contacts.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Leases } from './leases.ts';
import type { Drafts } from './drafts.ts';
import type { Waiting } from './waiting.ts';
import { alreadyFinished, type TaskChange, type TaskListener } from '../tasks/changes.ts';
import { isCleared, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import type { Programs } from './programs/programs.ts';
import type { Responders } from './responders.ts';
import { createRunner, type RunRow } from './runner.ts';
import { countTurn, forgetThread, resetTurns, turnsTaken } from './threads.ts';

/** Decides which runs there are and when each starts. All that change anything run inside `store.write`. */
export interface Runs {
  taskListener: TaskListener;
  get(task: TaskRow): Assistance['run'];
  /** Why the owner cannot start a run on this task now. */
  obstacleTo(task: TaskRow): IntrayError | undefined;
  redo(tx: Transaction, task: TaskRow, note: string): void;
  /** Stops or forgets the task's run. */
  drop(tx: Transaction, task: TaskRow): void;
  dropAll(tx: Transaction, agentId: string): void;
  /** Starts what a change of caps has made room for. */
  resume(): void;
  answersUnattended(task: TaskRow): boolean;
}

interface Parts {
  responders: Responders;
  programs: Programs;
  drafts: Drafts;
  claims: Leases;
  waiting: Waiting;
}

const PAUSED = 'Responders are paused.';

export function createRuns(core: TaskCore, { responders, programs, drafts, claims, waiting }: Parts): Runs {
  const { store, clock, settings, ownerEvents, lifecycle } = core;
  const { sql } = store;
  const runner = createRunner(core, { responders, programs, drafts, end });
  // Each message asks, and a flood should not pay to count the hour's runs each time.
  const knownCaps = new WeakMap<Responder, number>();
  let isStopping = false;

  const isPaused = (): boolean => settings.get().respondersPaused;

  function announce(tx: Transaction, { id, seq }: TaskRow): void {
    tx.afterCommit(() => {
      ownerEvents.changed('tasks', id);
      waiting.recheck(seq);
    });
  }

  /** When the hourly cap next lets a run start, if it holds one back now. */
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
    announce(tx, task);
    if (!run.byOwner && contactById(store, task.contactId).trust === 'blocked')
      return setState(tx, run, 'failed', 'The responder did not run, since the sender is now blocked.');
    if (turnsTaken(store, task) >= responder.turnsPerThread)
      return setState(
        tx,
        run,
        'failed',
        `The responder has had its ${responder.turnsPerThread} turns in this thread, so it stopped in case two agents are looping. It carries on once you answer or run it yourself.`,
      );
    countTurn(tx, task);
    if (responder.runsPerHour > 0) {
      tx.sql('DELETE FROM runStarts WHERE agentId = ? AND at <= ?').run(run.agentId, clock.now() - HOUR);
      tx.sql('INSERT INTO runStarts (agentId, at) VALUES (?, ?)').run(run.agentId, clock.now());
    }
    setState(tx, run, 'running');
    runner.start(tx, run, task, responder);
  }

  /** A run is marked as running in the commit that brought its message, so its start waits for no other. */
  function startDue(tx: Transaction, agentId: string): void {
    const responder = responders.of(agentId);
    if (!responder || isPaused() || isStopping) return;
    const running = sql<number>(`SELECT count(*) FROM runs WHERE agentId = ? AND state = 'running'`).pluck();
    while ((running.get(agentId) ?? 0) < responder.concurrentRuns) {
      const next = sql<RunRow>(
        `SELECT * FROM runs WHERE agentId = ? AND state = 'queued' ORDER BY byOwner DESC, id LIMIT 1`,
      ).get(agentId);
      if (!next) return;
      const until = next.byOwner ? undefined : cappedUntil(responder);
      if (until !== undefined) return tx.afterCommit(() => job.runBy(until));
      start(tx, next, responder);
    }
  }

  /** A run that ended with no error leaves no trace. */
  function end(
    tx: Transaction,
    run: RunRow,
    task: TaskRow,
    error?: string,
    state: RunRow['state'] = 'failed',
  ): void {
    if (error === undefined) tx.sql('DELETE FROM runs WHERE id = ?').run(run.id);
    else setState(tx, run, state, error);
    announce(tx, task);
    startDue(tx, run.agentId);
  }

  function drop(tx: Transaction, task: TaskRow): void {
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
    const lastSide = sql<string>(
      `SELECT side FROM entries WHERE taskSeq = ? AND side <> 'note' ORDER BY seq DESC`,
    );
    return (
      lastSide.pluck().get(task.seq) === 'them' && drafts.get(task)?.stale !== false && !claims.get(task)
    );
  }

  function follow(tx: Transaction, { before, task, entry }: TaskChange): void {
    if (!responders.of(task.agentId) || task.direction === 'outgoing') return;
    const isDue = task.bucket === 'waiting' && isCleared(task);
    if (!before) return isDue ? queue(tx, task, 0, '') : undefined;

    if (entry?.side === 'us' && (entry.author === 'owner' || entry.approvedBy)) resetTurns(tx, task);
    const isOver = isTerminal(task.state) && !isTerminal(before.state);
    const isOvertaken = entry !== null && entry.side !== 'note' && !runner.isWriting(task);
    if (isOver || isOvertaken || !isCleared(task)) drop(tx, task);
    if (isOver) runner.cancelLocalTask(tx, task);
    if (isDue && (entry?.side === 'them' || !isCleared(before)) && needsAnswer(task)) queue(tx, task, 0, '');
  }

  /** Marks as interrupted each run that is stored as running and `isCutOff`. */
  function interrupt(tx: Transaction, why: string, isCutOff: (run: RunRow) => boolean): void {
    const running = sql<RunRow>(`SELECT * FROM runs WHERE agentId = ? AND state = 'running'`);
    for (const run of responders.all().flatMap(({ agent }) => running.all(agent).filter(isCutOff))) {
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
  lifecycle.onStop(() => {
    isStopping = true;
    return runner.stop();
  });

  function obstacleTo(task: TaskRow): IntrayError | undefined {
    if (isTerminal(task.state)) return alreadyFinished(task, 'There is nothing to draft.');
    if (task.direction === 'outgoing')
      return new IntrayError('unsupported_operation', 'Responders answer incoming tasks only.');
    if (!responders.of(task.agentId))
      return new IntrayError('not_found', "This task's agent has no responder.");
    if (!isCleared(task))
      return new IntrayError(
        'forbidden',
        'No local agent sees a request or a flagged task until you approve it.',
      );
    return isPaused() ? new IntrayError('conflict', `${PAUSED} Resume them first.`) : undefined;
  }

  return {
    taskListener: { inTransaction: follow, beforeRemoval: forgetThread },
    drop,
    obstacleTo,
    resume: () => job.runBy(0),
    answersUnattended(task) {
      const responder = responders.of(task.agentId);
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
      const responder = responders.of(task.agentId);
      const isCapped = responder && !run.byOwner && cappedUntil(responder) !== undefined;
      return {
        state: 'queued',
        error: isCapped ? `The responder has had its ${responder.runsPerHour} runs for this hour.` : null,
      };
    },
    redo(tx, task, note) {
      const obstacle = obstacleTo(task);
      if (obstacle) throw obstacle;
      drop(tx, task);
      resetTurns(tx, task);
      queue(tx, task, 1, note);
      announce(tx, task);
    },
    dropAll(tx, agentId) {
      for (const run of tx.sql<RunRow>('DELETE FROM runs WHERE agentId = ? RETURNING *').all(agentId)) {
        runner.abort(tx, run);
        announce(tx, taskBySeq(store, run.taskSeq) as TaskRow);
      }
    },
  };
}
