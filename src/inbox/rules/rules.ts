// Decides when the rules run on a new task: in the transaction that stores it or, if it was held, once all held mail is in.
import type { Transaction } from '../../sqlite/store.ts';
import { nameKey } from '../../shared/name-key.ts';
import { ruleTitle } from '../../shared/rule-title.ts';
import type { FollowRename } from '../core/renames.ts';
import { doubtAbout } from '../search/doubts.ts';
import { type Candidate, createMatcherCompiler, searchable } from '../search/matcher.ts';
import { createQueryRewriter } from '../search/renames.ts';
import { createShortlist } from '../search/shortlist.ts';
import { announceArrival } from '../tasks/announce.ts';
import type { ArrivalRules } from '../tasks/arrival.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import type { TaskListener } from '../tasks/changes.ts';
import { taskById, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { type ActiveRule, applyRules, type RulesToTry } from './apply.ts';
import { type RuleHandlers, ruleHandlers } from './handlers.ts';
import { listRules, saveRule, withoutRepeats } from './rows.ts';
import { readSenders } from './senders.ts';
import { readWithFollowUps } from './stored-tasks.ts';

export interface Rules extends ArrivalRules {
  handlers: RuleHandlers;
  followRename: FollowRename;
  /** The titles of the rules that add this label. */
  thatAdd(label: string): string[];
  taskListener: TaskListener;
}

function takeFromQueue(tx: Transaction, task: TaskRow): boolean {
  return tx.sql('DELETE FROM awaitingRules WHERE taskSeq = ?').run(task.seq).changes > 0;
}

/** `toLocalAgents` is given each task once its rules have run. */
export function createRules(core: TaskCore, toLocalAgents: (tx: Transaction, task: TaskRow) => void): Rules {
  const { store, clock, gate, lifecycle, directory } = core;
  let turnedOn = listRules(store).filter(({ isOn }) => isOn);
  let compiled: RulesToTry | undefined;

  function rulesWorthTrying(arrival: Candidate): ActiveRule[] {
    if (!compiled) {
      const compile = createMatcherCompiler(store, readSenders(store).called);
      // A rename can make a query too long, and with its end cut off it would catch more than was meant.
      const whole = turnedOn.filter(({ match }) => !doubtAbout(match));
      compiled = createShortlist(
        whole.map((rule) => ({ ...rule, matcher: compile(rule.match, clock.now()) })),
      );
    }
    return compiled(arrival);
  }

  function runNow(tx: Transaction, arrival: Candidate): TaskRow {
    const task = applyRules(tx, core, rulesWorthTrying(arrival), arrival);
    toLocalAgents(tx, task);
    if (task.bucket === 'waiting' && task.unread) tx.afterCommit(() => announceArrival(core, task));
    return task;
  }

  const job = lifecycle.schedule('rules', async (now) => {
    if (!gate.isCaughtUp()) return null;
    const due = store
      .sql<string>(
        `SELECT id FROM awaitingRules CROSS JOIN tasks ON seq = taskSeq
         WHERE contactId NOT IN (SELECT value FROM json_each(?)) ORDER BY taskSeq LIMIT 500`,
      )
      .pluck()
      .all(JSON.stringify(gate.stuckContactIds()));
    if (due.length === 0) return null;
    // A cancel or a correction may be right behind a task that was held.
    await gate.collectAgain();
    await forEachInBatches(
      store,
      due.filter((id) => taskById(store, id)),
      (tx, task) => {
        const isDue = gate.isCaughtUp(task.contactId) && takeFromQueue(tx, task);
        if (isDue) runNow(tx, readWithFollowUps(tx, task));
        return isDue;
      },
    );
    return now;
  });

  function reload(): void {
    turnedOn = listRules(store).filter(({ isOn }) => isOn);
    compiled = undefined;
  }

  gate.onChange(() => job.runBy(0));
  directory.onChange(() => (compiled = undefined));

  return {
    anyAreOn: () => turnedOn.length > 0,
    queue(tx, task) {
      tx.sql('INSERT INTO awaitingRules (taskSeq) VALUES (?)').run(task.seq);
      tx.afterCommit(() => job.runBy(0));
    },
    run(tx, task, first) {
      const messages = [searchable(first.message.parts, task.subject, task.createdAt)];
      return runNow(tx, { task, labelKeys: [], messages });
    },
    handlers: ruleHandlers(core, rulesWorthTrying, reload),
    thatAdd: (label) =>
      listRules(store)
        .filter(({ labels }) => labels.some((name) => nameKey(name) === nameKey(label)))
        .map(ruleTitle),
    followRename(tx, rename) {
      const { contactId } = rename;
      const rewrite = contactId
        ? readSenders(tx).renamer({ ...rename, contactId })
        : createQueryRewriter(tx, rename);
      const isRenamed = (label: string): boolean => !contactId && nameKey(label) === nameKey(rename.from);
      for (const rule of listRules(tx)) {
        const labels = rule.labels.map((name) => (isRenamed(name) ? rename.to : name));
        saveRule(tx, { ...rule, labels: withoutRepeats(labels), match: rewrite(rule.match) });
      }
      tx.afterCommit(() => {
        reload();
        core.ownerEvents.changed('rules');
      });
    },
    taskListener: {
      inTransaction(tx, { before, task, isRecovered }) {
        // Another copy of this inbox has had the task, and has run its own rules.
        if (before && isRecovered) takeFromQueue(tx, task);
      },
    },
  };
}
