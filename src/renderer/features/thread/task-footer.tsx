import { CheckCheck, CircleAlert, Clock, type LucideIcon, Send } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TaskDetail } from '../../../contract/tasks.ts';
import type { Delivery } from '../../../contract/webhooks.ts';
import { isTerminalOrInterrupted } from '../../../a2a/model/a2a-types.ts';
import { SHUT_OUT } from '../../../shared/owner-text.ts';
import { useApi } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { isOutgoing } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Markdown } from '../../ui/markdown.tsx';
import { problemOf, retryDelivery } from '../deliveries/delivery.ts';
import { OutboxProgress } from '../outbound/outbox-progress.tsx';
import styles from './entry.module.css';
import { OwnerAvatar } from './entry.tsx';
import { StatusLine } from './status-line.tsx';
import { isLocal } from '../../../contract/is-local.ts';
import { ReminderNote } from '../reminders/reminder-note.tsx';

function wordsFor(delivery: Delivery, isPaused: boolean): [LucideIcon, string] {
  const { state, attempts, nextAttemptAt } = delivery;
  const last = attempts.at(-1);
  if (state === 'delivered')
    return [CheckCheck, `Webhook delivered${last ? ` · ${formatMoment(last.at)}` : ''}`];
  if (state === 'dead')
    return [CircleAlert, `The webhook could not be delivered${last ? `: ${problemOf(last)}` : ''}`];
  if (isPaused)
    return [
      Clock,
      last ? `Webhook failed (${problemOf(last)}), and webhooks are paused` : 'Webhooks are paused',
    ];
  if (!last || nextAttemptAt === null) return [Send, 'The webhook is waiting to go out'];
  return [Clock, `Webhook failed (${problemOf(last)}), retrying at ${formatMoment(nextAttemptAt)}`];
}

/** Whether the caller has the answer, and how its webhooks fare. */
function Receipt({ task }: { task: TaskDetail }): ReactNode {
  const ui = useUi();
  const log = useApi('webhooks.log', { task: task.id })?.items;
  const isPaused = useApi('settings.get', {})?.webhooksPaused === true;
  if (!log) return null;
  const byWebhook = Map.groupBy(
    log.filter((delivery) => delivery.state !== 'superseded'),
    (delivery) => delivery.webhookId,
  );
  const latest = [...byWebhook.values()].map((deliveries) => deliveries[0]!);
  // A task that is canceled or still open has no answer to collect, but its webhook can fail all the same.
  const hasAnswer = isTerminalOrInterrupted(task.state) && task.state !== 'canceled';
  const shown = latest.filter(
    ({ state, attempts }) => hasAnswer || (state !== 'delivered' && attempts.length > 0),
  );
  const { collected } = task;
  const cannotCollect = task.isSenderShutOut && (hasAnswer ? !collected : task.state !== 'canceled');
  return (
    <>
      {hasAnswer && collected && (
        <StatusLine icon={CheckCheck}>
          {collected.by === 'fetched' ? 'Fetched by the sender' : 'Streamed to the sender'} ·{' '}
          {formatMoment(collected.at)}
        </StatusLine>
      )}
      {cannotCollect && <StatusLine icon={CircleAlert}>{SHUT_OUT}</StatusLine>}
      {hasAnswer && !collected && !cannotCollect && latest.length === 0 && (
        <StatusLine icon={Clock}>The sender has not collected this yet</StatusLine>
      )}
      {shown.map((delivery) => {
        const [icon, words] = wordsFor(delivery, isPaused);
        return (
          <StatusLine key={delivery.id} icon={icon}>
            {words}
            {delivery.state !== 'delivered' && delivery.attempts.length > 0 && (
              <>
                {' · '}
                <button type="button" onClick={() => retryDelivery(ui, delivery)}>
                  Retry now
                </button>
              </>
            )}
          </StatusLine>
        );
      })}
    </>
  );
}

function Pending({ pending }: { pending: NonNullable<TaskDetail['pending']> }): ReactNode {
  const ui = useUi();
  return (
    <>
      <div className={styles.entry}>
        <OwnerAvatar />
        <div className={styles.content}>
          <header>
            <span className={styles.writer}>You</span>
          </header>
          <div className={styles.unsent}>
            <Markdown text={pending.text} />
          </div>
        </div>
      </div>
      <StatusLine icon={Send}>
        {pending.kind === 'decline' ? 'Declining' : 'Sending'} in a moment ·{' '}
        <button type="button" onClick={() => void ui.undo(pending.undo)}>
          Take it back
        </button>
      </StatusLine>
    </>
  );
}

/** The status shown below a task's last message. */
export function TaskFooter({ task }: { task: TaskDetail }): ReactNode {
  if (task.pending) return <Pending pending={task.pending} />;
  if (isLocal(task)) return null;
  return (
    <>
      {isOutgoing(task) ? <OutboxProgress task={task} /> : <Receipt task={task} />}
      <ReminderNote task={task} />
    </>
  );
}
