import { z } from 'zod';
import { byId, id, nothing, type Page, procedure } from './procedure.ts';
import { paging } from './tasks.ts';
import type { TaskState } from '../a2a/model/a2a-types.ts';

/** `superseded`: a newer state replaced it before it was delivered. */
export const deliveryState = z.enum(['pending', 'delivered', 'dead', 'superseded']);

export interface Attempt {
  at: number;
  durationMs: number;
  /** The receiver's HTTP status, if it answered. */
  status: number | null;
  error: string | null;
}

export interface Delivery {
  id: string;
  taskId: string;
  subject: string;
  webhookId: string;
  url: string;
  taskState: TaskState;
  state: z.infer<typeof deliveryState>;
  createdAt: number;
  nextAttemptAt: number | null;
  attempts: Attempt[];
}

const byHost = z.object({ host: z.string().trim().min(1).max(2048) });

export const webhookProcedures = {
  /** Newest first. */
  'webhooks.log': procedure(
    'owner',
    paging.extend({ task: id.optional(), state: deliveryState.optional() }),
  ).returns<Page<Delivery>>(),
  /** Makes one attempt now, and returns its result. */
  'webhooks.retry': procedure('owner', byId).returns<Delivery>(),
  /** Hosts, as `HOST` or `HOST:PORT`, that may be private or plain HTTP. Each returns the whole list. */
  'webhooks.allowed': procedure('owner', nothing).returns<string[]>(),
  'webhooks.allow': procedure('owner', byHost).returns<string[]>(),
  'webhooks.disallow': procedure('owner', byHost).returns<string[]>(),
};
