// Decides when the rules run on a new task: in the transaction that stores it, or else once held mail is in.
import { SECOND } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { labelKey } from '../../shared/label-key.ts';
import type { FollowRename } from '../labels/handlers.ts';
import { renameLabelIn } from '../search/query.ts';
import { createMatcherCompiler, searchable } from '../search/matcher.ts';
import { createShortlist } from '../search/shortlist.ts';
import { announceArrival } from '../tasks/announce.ts';
import type { ArrivalRules } from '../tasks/arrival.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import type { TaskListener } from '../tasks/changes.ts';
import { taskById, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { type ActiveRule, type Arrival, applyRules } from './apply.ts';
import { type RuleHandlers, ruleHandlers } from './handlers.ts';
import { listRules, saveRule, withoutRepeats } from './rows.ts';
import { readArrival } from './stored-tasks.ts';

const ASK_AGAIN_MS = 5 * SECOND;

export interface Rules extends ArrivalRules {
  handlers: RuleHandlers;
  followRename: FollowRename;
  taskListener: TaskListener;
}

function takeFromQueue(tx: Transaction, task: TaskRow): boolean {
  return tx.sql('DELETE FROM awaitingRules WHERE taskSeq = ?').run(task.seq).changes > 0;
}

/** `toLocalAgents` is given each task once its rules have run. */
export function createRules(core: TaskCore, toLocalAgents: (tx: Transaction, task: TaskRow) => void): Rules {
  const { store, clock, gate, lifecycle, directory } = core;
  let turnedOn = listRules(store).filter(({ isOn }) => isOn);
  let compiled: ((arrival: Arrival) => ActiveRule[]) | undefined;

  function rulesWorthTrying(arrival: Arrival): ActiveRule[] {
    if (!compiled) {
      const compile = createMatcherCompiler(store);
      compiled = createShortlist(
        turnedOn.map((rule) => ({ ...rule, matcher: compile(rule.match, clock.now()) })),
      );
    }
    return compiled(arrival);
  }

  function runNow(tx: Transaction, arrival: Arrival): TaskRow {
    const task = applyRules(tx, core, rulesWorthTrying(arrival), arrival);
    toLocalAgents(tx, task);
    if (task.bucket === 'waiting' && task.unread) tx.afterCommit(() => announceArrival(core, task));
    return task;
  }

  const job = lifecycle.schedule('rules', async (now) => {
    if (!gate.mayAct()) return null;
    const due = store
      .sql<string>(
        `SELECT id FROM awaitingRules CROSS JOIN tasks ON seq = taskSeq
         WHERE contactId NOT IN (SELECT value FROM json_each(?)) ORDER BY taskSeq LIMIT 500`,
      )
      .pluck()
      .all(JSON.stringify(gate.stuckContactIds()));
    if (due.length === 0) return null;
    // Mail can be held while the gate is open, and a cancel may be right behind a task that was.
    const stuck = await (gate.link()?.collect(null) ?? Promise.resolve<string[]>([])).catch(() => null);
    const isDue = ({ contactId }: TaskRow): boolean =>
      stuck !== null && !stuck.includes(contactId) && gate.mayAct(contactId);
    let isAnyLeft = false;
    await forEachInBatches(
      store,
      due.filter((id) => taskById(store, id)),
      (tx, task) => {
        if (!isDue(task)) isAnyLeft = true;
        else if (takeFromQueue(tx, task)) runNow(tx, readArrival(tx, task));
        return true;
      },
    );
    return isAnyLeft ? clock.now() + ASK_AGAIN_MS : now;
  });

  function queue(tx: Transaction, task: TaskRow): void {
    tx.sql('INSERT INTO awaitingRules (taskSeq) VALUES (?)').run(task.seq);
    tx.afterCommit(() => job.runBy(0));
  }

  function reload(): void {
    turnedOn = listRules(store).filter(({ isOn }) => isOn);
    compiled = undefined;
  }

  gate.onChange(() => job.runBy(0));
  directory.onChange(() => (compiled = undefined));

  return {
    anyAreOn: () => turnedOn.length > 0,
    queue,
    run(tx, task, first) {
      if (gate.mayAct(task.contactId)) {
        const messages = [searchable(first.message.parts, task.subject, task.createdAt)];
        return runNow(tx, { task, labelKeys: [], messages });
      }
      queue(tx, task);
      return task;
    },
    handlers: ruleHandlers(core, reload),
    followRename(tx, from, to) {
      for (const rule of listRules(tx)) {
        const labels = rule.labels.map((name) => (labelKey(name) === labelKey(from) ? to : name));
        saveRule(tx, { ...rule, labels: withoutRepeats(labels), match: renameLabelIn(rule.match, from, to) });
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
