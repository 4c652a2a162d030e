import type { ActivityDay } from '../../contract/triage.ts';
import type { Handlers } from '../access/dispatch.ts';
import type { Core } from '../core.ts';
import { isQuarantined, type TaskRow } from '../tasks/rows.ts';

function midnight(at: number, daysLater = 0): number {
  const date = new Date(at);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + daysLater).getTime();
}

const counts = (task: TaskRow | null): number =>
  Number(task !== null && task.bucket !== 'sent' && !isQuarantined(task));

/** Keeps a tally for each day, so that the chart reads no task. Requests count once they are approved. */
export function activityHandlers({ store, clock, changes }: Core): Handlers<'activity.days'> {
  function add(at: number, received: number, answered: number, answerMs: number): void {
    store
      .sql(
        `INSERT INTO activity VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET received = received + excluded.received,
           answered = answered + excluded.answered, totalAnswerMs = totalAnswerMs + excluded.totalAnswerMs`,
      )
      .run(midnight(at), received, answered, answerMs);
  }

  changes.within(({ before, task }) => {
    const received = counts(task) - counts(before);
    if (received !== 0) add(task.createdAt, received, 0, 0);
    if (counts(task) && task.answeredAt !== null && before?.answeredAt === null)
      add(task.answeredAt, 0, 1, Math.max(task.answeredAt - task.createdAt, 0));
  });

  return {
    'activity.days': ({ days }) =>
      Array.from({ length: days }, (_, index): ActivityDay => {
        const day = midnight(clock.now(), index + 1 - days);
        // A range, since the laptop may have been in another time zone when a day was tallied.
        const tally = store
          .sql<Omit<ActivityDay, 'day'>>(
            `SELECT total(received) AS received, total(answered) AS answered, sum(totalAnswerMs) / sum(answered) AS answerMs
             FROM activity WHERE day >= ? AND day < ?`,
          )
          .get(day, midnight(day, 1));
        return { day, received: 0, answered: 0, answerMs: null, ...tally };
      }),
  };
}
