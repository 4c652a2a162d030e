import type { Backend } from '../../a2a/backend.ts';
import type { Handlers } from '../access/dispatch.ts';
import type { Core } from '../core.ts';
import type { InboxOptions } from '../inbox.ts';
import type { AddWebhook } from '../tasks/intake.ts';

export interface Webhooks {
  add: AddWebhook;
  backend: Pick<Backend, 'createWebhook' | 'listWebhooks' | 'deleteWebhook' | 'listDeliveries' | 'redeliver'>;
  handlers: Handlers<`webhooks.${string}`>;
}

export function createWebhooks(
  _core: Core,
  _options: Pick<InboxOptions, 'lookup' | 'webhookPayload'>,
): Webhooks {
  return { add() {} } as unknown as Webhooks;
}
