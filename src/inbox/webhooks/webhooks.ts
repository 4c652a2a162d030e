// Assembles the webhook feature: A2A's push notifications to callers, with retries and a log for the owner.
import type { Handlers } from '../core/handlers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { createGuardedClient } from '../../shared/http/guarded-client.ts';
import type { Lookup } from '../../shared/http/lookup.ts';
import type { AddWebhook } from '../tasks/intake.ts';
import { createAttempts } from './attempt.ts';
import type { WebhookPayload } from './body.ts';
import { webhookHandlers } from './handlers.ts';
import { createEnqueuer } from './enqueue.ts';
import { createRegistry, type Republish, type WebhookBackend } from './registry.ts';
import { createScheduler } from './scheduler.ts';
import type { TaskListener } from '../tasks/changes.ts';

/** The HTTP client is loaded after this delay, so that it does not slow the launch. */
const WARM_UP_AFTER_MS = 2000;

export interface Webhooks {
  add: AddWebhook;
  taskListener: TaskListener;
  backend: WebhookBackend;
  handlers: Handlers<`webhooks.${string}`>;
}

export function createWebhooks(
  core: TaskCore,
  options: { lookup: Lookup; webhookPayload: WebhookPayload },
  republish: Republish,
): Webhooks {
  const { store, clock, lifecycle } = core;
  const client = createGuardedClient(options.lookup);
  lifecycle.onStop(client.close);
  if (store.sql('SELECT 1 FROM webhooks').get())
    lifecycle.onStop(clock.after(WARM_UP_AFTER_MS, client.warmUp));

  const scheduler = createScheduler(core, createAttempts(core, client, options.webhookPayload));
  const { enqueue, taskListener } = createEnqueuer(core, scheduler);
  const { add, backend } = createRegistry(core, scheduler, enqueue, client.warmUp, republish);
  return { add, backend, taskListener, handlers: webhookHandlers(core, scheduler) };
}
