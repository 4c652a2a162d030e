import type { Attempt, Delivery } from '../../../contract/webhooks.ts';
import { call } from '../../core/api.ts';
import type { Session } from '../../core/session.ts';

export const problemOf = ({ status, error }: Attempt): string =>
  error?.replace(/\.$/, '') ?? `HTTP ${status}`;

export function retryDelivery(session: Session, { id }: Delivery): void {
  session.say('Trying the webhook…');
  session.act(async () => {
    const { state, attempts } = await call('webhooks.retry', { id });
    const last = attempts.at(-1);
    if (state !== 'delivered' && last) throw new Error(`The webhook failed again: ${problemOf(last)}.`);
  }, 'Webhook delivered');
}
