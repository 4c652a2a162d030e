// What a relay tells a laptop of the requests that it answered itself. It is stored unsealed, so it holds no text,
// task id or address.
import { z } from 'zod';
import type { Task } from '../a2a/model/a2a-types.ts';
import { taskTag } from './task-replica.ts';

export const REPORTED_REFUSALS = 200;
export const REPORTED_ANSWERS = 2000;

const id = z.string().max(256).nullable();

export const awayReport = z.object({
  /** Like refusals share a row. `at` is the time of the latest. */
  refusals: z
    .array(
      z.object({
        code: z.string().max(64),
        cause: id,
        agentId: id,
        contactId: id,
        keyId: id,
        at: z.int(),
        count: z.int().min(1),
      }),
    )
    .max(REPORTED_REFUSALS),
  /** When each status was first shown to its caller, by `statusTag`. */
  collected: z.array(z.tuple([z.string().max(64), z.int()])).max(REPORTED_ANSWERS),
});
export type AwayReport = z.infer<typeof awayReport>;

export function statusTag(taskId: string, timestamp: Task['status']['timestamp']): string {
  return taskTag(`${taskId} ${timestamp}`);
}
