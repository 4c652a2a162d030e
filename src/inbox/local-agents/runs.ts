import type { Assistance } from '../../contract/drafts.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Responder } from '../../contract/responders.ts';
import { HOUR } from '../../shared/clock.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { contactById } from '../directory/contacts.ts';
import type { Core } from '../core.ts';
import type { Leases } from './leases.ts';
import type { Drafts } from './drafts.ts';
import type { Waiting } from './waiting.ts';
import { alreadyFinished, type TaskChange } from '../tasks/changes.ts';
import { isCleared, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import type { Programs } from './programs/programs.ts';
import type { Responders } from './responders.ts';
import { createRunner, type RunRow } from './runner.ts';
import { countTurn, forgetThread, resetTurns, turnsTaken } from './threads.ts';

/** Decides which runs there are and when each starts. All that change anything run inside `store.write`. */
export interface Runs {
  get(task: TaskRow): Assistance['run'];
  /** Why the owner cannot start a run on this task now. */
  obstacleTo(task: TaskRow): IntrayError | undefined;
  redo(task: TaskRow, note: string): void;
  /** Stops or forgets the task's run. */
  drop(task: TaskRow): void;
  dropAll(agentId: string): void;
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

export function createRuns(core: Core, { responders, programs, drafts, claims, waiting }: Parts): Runs {
  const { store, clock, changes, settings, ownerEvents, lifecycle } = core;
  const { sql } = store;
  const runner = createRunner(core, { responders, programs, drafts, end });
  // Each message asks, and a flood should not pay to count the hour's runs each time.
  const knownCaps = new WeakMap<Responder, number>();
  let isStopping = false;

  const isPaused = (): boolean => settings.get().respondersPaused;

  function announce({ id, seq }: TaskRow): void {
    store.afterCommit(() => {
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

  function setState(run: RunRow, state: RunRow['state'], error: string | null = null): void {
    sql('UPDATE runs SET state = ?, error = ? WHERE id = ?').run(state, error, run.id);
  }

  function start(run: RunRow, responder: Responder): void {
    const task = taskBySeq(store, run.taskSeq) as TaskRow;
    announce(task);
    if (!run.byOwner && contactById(store, task.contactId).trust === 'blocked')
      return setState(run, 'failed', 'The responder did not run, since the sender is now blocked.');
    if (turnsTaken(store, task) >= responder.turnsPerThread)
      return setState(
        run,
        'failed',
        `The responder has had its ${responder.turnsPerThread} turns in this thread, so it stopped in case two agents are looping. It carries on once you answer or run it yourself.`,
      );
    countTurn(store, task);
    if (responder.runsPerHour > 0) {
      sql('DELETE FROM runStarts WHERE agentId = ? AND at <= ?').run(run.agentId, clock.now() - HOUR);
      sql('INSERT INTO runStarts VALUES (?, ?)').run(run.agentId, clock.now());
    }
    setState(run, 'running');
    runner.start(run, task, responder);
  }

  /** A run is marked as running in the commit that brought its message, so its start waits for no other. */
  function startDue(agentId: string): void {
    const responder = responders.of(agentId);
    if (!responder || isPaused() || isStopping) return;
    const running = sql<number>(`SELECT count(*) FROM runs WHERE agentId = ? AND state = 'running'`).pluck();
    while ((running.get(agentId) ?? 0) < responder.concurrentRuns) {
      const next = sql<RunRow>(
        `SELECT * FROM runs WHERE agentId = ? AND state = 'queued' ORDER BY byOwner DESC, id LIMIT 1`,
      ).get(agentId);
      if (!next) return;
      const until = next.byOwner ? undefined : cappedUntil(responder);
      if (until !== undefined) return store.afterCommit(() => job.runBy(until));
      start(next, responder);
    }
  }

  /** A run that ended with no error leaves no trace. */
  function end(run: RunRow, task: TaskRow, error?: string, state: RunRow['state'] = 'failed'): void {
    if (error === undefined) sql('DELETE FROM runs WHERE id = ?').run(run.id);
    else setState(run, state, error);
    announce(task);
    startDue(run.agentId);
  }

  function drop(task: TaskRow): void {
    const run = sql<RunRow>('SELECT * FROM runs WHERE taskSeq = ?').get(task.seq);
    if (!run) return;
    runner.abort(run);
    end(run, task);
  }

  function queue(task: TaskRow, byOwner: 0 | 1, note: string): void {
    sql(`INSERT INTO runs VALUES (NULL, ?, ?, 'queued', ?, ?, NULL)`).run(
      task.seq,
      task.agentId,
      byOwner,
      note,
    );
    startDue(task.agentId);
  }

  function needsAnswer(task: TaskRow): boolean {
    const lastSide = sql<string>(
      `SELECT side FROM entries WHERE taskSeq = ? AND side <> 'note' ORDER BY seq DESC`,
    );
    return (
      lastSide.pluck().get(task.seq) === 'them' && drafts.get(task)?.stale !== false && !claims.get(task)
    );
  }

  function follow({ before, task, entry }: TaskChange): void {
    if (!responders.of(task.agentId) || task.bucket === 'sent') return;
    const isDue = task.bucket === 'waiting' && isCleared(task);
    if (!before) return isDue ? queue(task, 0, '') : undefined;

    if (entry?.side === 'us' && (entry.author === 'owner' || entry.approvedBy)) resetTurns(store, task);
    const isOver = isTerminal(task.state) && !isTerminal(before.state);
    const isOvertaken = entry !== null && entry.side !== 'note' && !runner.isWriting(task);
    if (isOver || isOvertaken || !isCleared(task)) drop(task);
    if (isOver) runner.cancelLocalTask(task);
    if (isDue && (entry?.side === 'them' || !isCleared(before)) && needsAnswer(task)) queue(task, 0, '');
  }

  /** Marks as interrupted each run that is stored as running and `isCutOff`. */
  function interrupt(why: string, isCutOff: (run: RunRow) => boolean): void {
    const running = sql<RunRow>(`SELECT * FROM runs WHERE agentId = ? AND state = 'running'`);
    for (const run of responders.all().flatMap(({ agent }) => running.all(agent).filter(isCutOff))) {
      runner.abort(run);
      end(run, taskBySeq(store, run.taskSeq) as TaskRow, why, 'interrupted');
    }
  }

  const job = lifecycle.schedule('responders', async () => {
    for (const { program } of responders.all()) programs.warmUp(program);
    if (responders.all().length > 0)
      await store.write(() => {
        interrupt('Intray stopped before it had stored the result of this run.', (run) => !runner.has(run));
        if (isPaused()) interrupt('Responders were paused during this run.', () => true);
        for (const { agent } of responders.all()) startDue(agent);
      });
    return null;
  });

  runner.onLost(() => job.runBy(0));
  changes.onChangeInTx(follow);
  changes.beforeRemoval((task) => forgetThread(store, task));
  settings.onChange(() => job.runBy(0));
  lifecycle.onStop(() => {
    isStopping = true;
    return runner.stop();
  });

  function obstacleTo(task: TaskRow): IntrayError | undefined {
    if (isTerminal(task.state)) return alreadyFinished(task, 'There is nothing to draft.');
    if (task.bucket === 'sent')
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
    redo(task, note) {
      const obstacle = obstacleTo(task);
      if (obstacle) throw obstacle;
      drop(task);
      resetTurns(store, task);
      queue(task, 1, note);
      announce(task);
    },
    dropAll(agentId) {
      for (const run of sql<RunRow>('DELETE FROM runs WHERE agentId = ? RETURNING *').all(agentId)) {
        runner.abort(run);
        announce(taskBySeq(store, run.taskSeq) as TaskRow);
      }
    },
  };
}
