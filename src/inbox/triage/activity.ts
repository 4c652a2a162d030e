import { MINUTE, SECOND } from '../../shared/clock.ts';
import type { ActivityDay } from '../../contract/triage.ts';
import type { Handlers } from '../core/handlers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { isQuarantined, type TaskRow } from '../tasks/rows.ts';
import type { TaskListener } from '../tasks/changes.ts';

function midnight(at: number, daysLater = 0): number {
  const date = new Date(at);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysLater).getTime();
}

/** 1 if the chart counts this task, or else 0. */
const weight = (task: TaskRow | null): number =>
  Number(task !== null && task.direction === 'incoming' && !isQuarantined(task));

interface Tally {
  received: number;
  answered: number;
  answerMs: number;
}

// Tallies are gathered by the quarter of an hour, since every time zone's midnight starts one.
const SLOT_MS = 15 * MINUTE;

/**
 * Keeps a tally for each day, so that the chart reads no task. Requests count once they are approved.
 * It is written once a second, to keep it off the intake path; a crash costs the chart that second.
 */
export function createActivity({ store, clock, lifecycle }: TaskCore): {
  taskListener: TaskListener;
  handlers: Handlers<'activity.days'>;
} {
  const unwritten = new Map<number, Tally>();

  async function flush(): Promise<null> {
    if (unwritten.size === 0) return null;
    await store.write((tx) => {
      for (const [slot, { received, answered, answerMs }] of unwritten)
        tx.sql(
          `INSERT INTO activity (day, received, answered, totalAnswerMs) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET received = received + excluded.received,
               answered = answered + excluded.answered, totalAnswerMs = totalAnswerMs + excluded.totalAnswerMs`,
        ).run(midnight(slot * SLOT_MS), received, answered, answerMs);
      unwritten.clear();
    });
    return null;
  }

  const job = lifecycle.schedule('activity', flush);
  lifecycle.onStop(flush);

  function tallyAt(at: number): Tally {
    const slot = Math.floor(at / SLOT_MS);
    let tally = unwritten.get(slot);
    if (!tally) {
      unwritten.set(slot, (tally = { received: 0, answered: 0, answerMs: 0 }));
      job.runBy(clock.now() + SECOND);
    }
    return tally;
  }

  const handlers: Handlers<'activity.days'> = {
    async 'activity.days'({ days }) {
      await flush();
      return Array.from({ length: days }, (_, index): ActivityDay => {
        const day = midnight(clock.now(), index + 1 - days);
        // The query takes a range, since the laptop may have been in another time zone when a day was tallied.
        const tally = store
          .sql<Omit<ActivityDay, 'day'>>(
            `SELECT total(received) AS received, total(answered) AS answered, sum(totalAnswerMs) / sum(answered) AS answerMs
             FROM activity WHERE day >= ? AND day < ?`,
          )
          .get(day, midnight(day, 1));
        return { day, received: 0, answered: 0, answerMs: null, ...tally };
      });
    },
  };

  return {
    handlers,
    taskListener: {
      afterCommit({ before, task }) {
        const received = weight(task) - weight(before);
        if (received !== 0) tallyAt(task.createdAt).received += received;
        // An archive is a decline, and neither gives the sender an answer.
        if (task.state === 'rejected') return;
        if (!weight(task) || task.answeredAt === null || before?.answeredAt !== null) return;
        const tally = tallyAt(task.answeredAt);
        tally.answered += 1;
        tally.answerMs += Math.max(task.answeredAt - task.createdAt, 0);
      },
    },
  };
}
