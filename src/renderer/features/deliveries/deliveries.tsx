import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { ChevronRight, Webhook } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { restorePauses } from '../../../contract/pauses.ts';
import type { TaskSummary } from '../../../contract/tasks.ts';
import type { Delivery } from '../../../contract/webhooks.ts';
import { call, useApi } from '../../core/api.ts';
import { counted, formatDuration, formatMoment } from '../../core/format.ts';
import { nameOf, STATES, type StatusLabel } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { BareSelect } from '../../ui/form.tsx';
import { Inline } from '../../ui/layout.tsx';
import { Card, CardLink, Page, Section, TwoLines } from '../../ui/page.tsx';
import { Badge, Empty, Callout } from '../../ui/status.tsx';
import styles from './deliveries.module.css';
import { problemOf, retryDelivery } from './delivery.ts';
import { ResumeSendingButton } from './resume-button.tsx';

const FILTERS = { all: 'Everything', pending: 'Still trying', dead: 'Given up', delivered: 'Delivered' };

function deliveryLabel({ state, attempts, nextAttemptAt }: Delivery, isPaused: boolean): StatusLabel {
  if (state === 'delivered') return { label: 'Delivered', tone: 'good' };
  if (state === 'dead') return { label: 'Given up', tone: 'bad' };
  if (state === 'superseded') return { label: 'Replaced by a newer one', tone: 'neutral' };
  if (isPaused) return { label: 'Paused', tone: 'neutral' };
  return attempts.length > 0 && nextAttemptAt !== null
    ? { label: `Retrying at ${formatMoment(nextAttemptAt)}`, tone: 'warn' }
    : { label: 'Waiting to go', tone: 'neutral' };
}

function DeliveryRow({ delivery }: { delivery: Delivery }): ReactNode {
  const ui = useUi();
  const isPaused = useApi('settings.get', {})?.webhooksPaused === true;
  const { subject, url, taskState, attempts, state } = delivery;
  return (
    <details className={styles.delivery}>
      <summary>
        <ChevronRight />
        <TwoLines
          title={subject}
          detail={[STATES[taskState].label, URL.parse(url)?.host, counted(attempts.length, 'attempt')].join(
            ' · ',
          )}
        />
        <Badge {...deliveryLabel(delivery, isPaused)} />
        <time>{formatMoment(delivery.createdAt)}</time>
      </summary>
      <div className={styles.more}>
        <code>{url}</code>
        <ol>
          {attempts.map((attempt, index) => (
            <li key={index}>
              <time>{formatMoment(attempt.at)}</time>
              <span>{problemOf(attempt)}</span>
              <small>{formatDuration(attempt.durationMs)}</small>
            </li>
          ))}
        </ol>
        <Inline>
          {state !== 'superseded' && (
            <Button onPress={() => retryDelivery(ui, delivery)}>
              {state === 'delivered' ? 'Send again' : 'Retry'}
            </Button>
          )}
          <Button variant="quiet" onPress={() => ui.openTask(delivery.taskId)}>
            Open the task
          </Button>
        </Inline>
      </div>
    </details>
  );
}

function Outbox({ tasks }: { tasks: TaskSummary[] }): ReactNode {
  const ui = useUi();
  return (
    <Section
      title="Outbox"
      about={`${counted(tasks.length, 'task')} of yours with something still to go out.`}
    >
      <Card>
        {tasks.map((task) => (
          <CardLink key={task.id} title={task.subject} onPress={() => ui.openTask(task.id)}>
            <Badge tone="neutral" label={`To ${nameOf(task.contact)}`} />
            <time>{formatMoment(task.updatedAt)}</time>
          </CardLink>
        ))}
      </Card>
    </Section>
  );
}

export function Deliveries(): ReactNode {
  const [filter, setFilter] = useState<keyof typeof FILTERS>('all');
  const settings = useApi('settings.get', {});
  const outbox = useApi('outbound.queued', {}) ?? [];
  const queued = filter === 'all' || filter === 'pending' ? outbox : [];
  const { data, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey: ['deliveries', filter],
    queryFn: ({ pageParam }) =>
      call('webhooks.log', { state: filter === 'all' ? undefined : filter, cursor: pageParam }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    placeholderData: keepPreviousData,
    meta: { topics: ['deliveries'] },
  });
  const deliveries = data?.pages.flatMap((page) => page.items);
  return (
    <Page
      title="Deliveries"
      wide
      actions={<BareSelect aria-label="Show" options={FILTERS} value={filter} onChange={setFilter} />}
    >
      {settings?.webhooksPaused && !restorePauses(settings).includes('webhooksPaused') && (
        <Callout tone="warn" actions={<ResumeSendingButton />}>
          Webhooks and the outbox are paused.
        </Callout>
      )}
      {queued.length > 0 && <Outbox tasks={queued} />}
      {deliveries?.length === 0 && queued.length === 0 && (
        <Empty
          icon={Webhook}
          title={filter === 'all' ? 'No webhooks yet' : 'None of these'}
          advice="A caller can ask to be told when you answer. Each such call and its attempts are listed here."
        />
      )}
      {deliveries && deliveries.length > 0 && (
        <Section title="Webhooks">
          <Card>
            {deliveries.map((delivery) => (
              <DeliveryRow key={delivery.id} delivery={delivery} />
            ))}
          </Card>
          <Inline>{hasNextPage && <Button onPress={() => void fetchNextPage()}>Show older</Button>}</Inline>
        </Section>
      )}
    </Page>
  );
}
