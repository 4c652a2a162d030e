// The owner's webhook procedures: the delivery log, manual retries and the list of allowed hosts.
import { IntrayError } from '../../shared/errors.ts';
import type { Handlers } from '../core/handlers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { requireTask, taskBySeq } from '../tasks/rows.ts';
import { hostEntry } from './hosts.ts';
import { requireCurrent } from './enqueue.ts';
import { attemptsOf, deliveryById, loggedDelivery, readLog, webhookBySeq } from './rows.ts';
import type { Scheduler } from './scheduler.ts';

export function webhookHandlers(
  { store, settings }: TaskCore,
  scheduler: Scheduler,
): Handlers<`webhooks.${string}`> {
  let lastChange: Promise<unknown> = Promise.resolve();

  /** Runs changes in sequence. `settings.get` gives the last committed value, so two in one commit would lose one. */
  function changeHosts(change: (hosts: string[]) => string[]): Promise<string[]> {
    const changed = lastChange.then(async () => {
      const allowedWebhookHosts = change(settings.get().allowedWebhookHosts);
      await store.write((tx) => settings.set(tx, { allowedWebhookHosts }));
      return allowedWebhookHosts;
    });
    lastChange = changed.catch(() => null);
    return changed;
  }

  return {
    'webhooks.log'({ task, state, cursor, limit }) {
      if (cursor && !/^\d{1,15}$/.test(cursor))
        throw new IntrayError('invalid_params', 'cursor is not one that an earlier page gave.', {
          field: 'cursor',
        });
      // A unary plus stops SQLite from using that column's index, so one task's log is read by the task's index.
      const unindexed = task === undefined ? '' : '+';
      const filters = new Map<string, unknown>([
        [`${unindexed}d.seq < ?`, Number(cursor || Number.MAX_SAFE_INTEGER)],
      ]);
      if (task !== undefined) filters.set('w.taskSeq = ?', requireTask(store, task).seq);
      if (state !== undefined) filters.set(`${unindexed}d.state = ?`, state);
      const rows = readLog(store, [...filters.keys()].join(' AND '), [...filters.values()], limit + 1);
      return {
        items: rows.slice(0, limit).map(({ delivery }) => delivery),
        next: rows.length > limit ? String(rows[limit - 1]?.seq) : null,
      };
    },

    async 'webhooks.retry'({ id }) {
      const row = deliveryById(store, id.toLowerCase());
      const webhook = row && webhookBySeq(store, row.webhookSeq);
      const logged = row && loggedDelivery(store, row.seq);
      if (!webhook || !logged)
        throw new IntrayError('not_found', `There is no delivery with the id ${id}.`, {
          hint: '`intray webhooks log` lists them.',
        });
      requireCurrent(
        store,
        row,
        webhook,
        webhook.taskSeq === null ? undefined : taskBySeq(store, webhook.taskSeq),
      );
      const recorded = await scheduler.attemptNow(row);
      if (!recorded)
        throw new IntrayError('conflict', `Delivery ${id} was overtaken before it could be sent again.`);
      const { state, nextAttemptAt } = recorded.delivery;
      return { ...logged, state, nextAttemptAt, attempts: attemptsOf(recorded.delivery) };
    },

    'webhooks.allowed': () => settings.get().allowedWebhookHosts,

    'webhooks.allow': ({ host }) => changeHosts((hosts) => [...new Set([...hosts, hostEntry(host)])]),

    'webhooks.disallow': ({ host }) =>
      changeHosts((hosts) => {
        const entry = hostEntry(host);
        if (!hosts.includes(entry))
          throw new IntrayError(
            'not_found',
            `${entry} is not on the list, which holds: ${hosts.join(', ') || 'nothing'}.`,
          );
        return hosts.filter((other) => other !== entry);
      }),
  };
}
