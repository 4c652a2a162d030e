import type { Attempt, Delivery } from '../../../contract/webhooks.ts';
import { call } from '../../core/api.ts';
import type { UiController } from '../../core/ui-controller.ts';

export const problemOf = ({ status, error }: Attempt): string =>
  error?.replace(/\.$/, '') ?? `HTTP ${status}`;

export function retryDelivery(ui: UiController, { id }: Delivery): void {
  ui.say('Trying the webhook…');
  ui.act(async () => {
    const { state, attempts } = await call('webhooks.retry', { id });
    const last = attempts.at(-1);
    if (state !== 'delivered' && last) throw new Error(`The webhook failed again: ${problemOf(last)}.`);
  }, 'Webhook delivered');
}
