// What the `v1` routes answer. The code that writes them has these types, and the OpenAPI description has these schemas.
import { z } from 'zod';
import { deliveryState } from '../../contract/webhooks.ts';
import { TASK_STATES } from '../model/a2a-types.ts';

const taskState = z.enum(TASK_STATES);
const time = z.string().meta({ format: 'date-time' });

export const invokeAnswer = z.object({
  task_id: z.string(),
  context_id: z.string(),
  state: taskState,
  reply: z.string().optional().describe('The reply, a question or a decline, which `state` tells apart.'),
  thought: z.unknown().optional().describe("A local agent's reasoning, if the owner shares it."),
  message: z.string().optional().describe('With no reply yet: how to collect it.'),
});

export const uploadAnswer = z.object({ file_id: z.string() });

export const deliveryAnswer = z.object({
  id: z.string(),
  task_id: z.string(),
  webhook_id: z.string(),
  url: z.string(),
  task_state: taskState,
  state: deliveryState,
  created_at: time,
  next_attempt_at: time.nullable(),
  attempts: z.array(
    z.object({ at: time, duration_ms: z.number(), status: z.int().nullable(), error: z.string().nullable() }),
  ),
});

export const errorAnswer = z.object({
  error: z.object({
    code: z.string(),
    message: z.string(),
    field: z.string().optional(),
    retryAfterSeconds: z.number().optional(),
  }),
});
