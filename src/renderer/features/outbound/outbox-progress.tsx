import { Clock, Send } from 'lucide-react';
import type { ReactNode } from 'react';
import type { OutboundStatus } from '../../../contract/outbound.ts';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { MINUTE } from '../../../shared/clock.ts';
import { isTerminalOrInterrupted } from '../../../a2a/model/a2a-types.ts';
import { call, useApi } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import { Callout } from '../../ui/status.tsx';
import { ResumeSendingButton } from '../deliveries/resume-button.tsx';
import { AllowTurns } from '../thread/allowance.tsx';
import { StatusLine } from '../thread/status-line.tsx';

const soonOrAt = (at: number): string =>
  at - Date.now() < MINUTE ? 'within a minute' : `at ${formatMoment(at)}`;

const pausedText = ({ state, address }: OutboundStatus): string =>
  state === 'queued'
    ? `The outbox is paused, so this has not gone to ${address} yet.`
    : `Delivered to ${address}. The outbox is paused, so Intray is not checking for the answer.`;

function GiveKey({ id, address }: { id: string; address: string }): ReactNode {
  return (
    <FormDialog
      title="Give a key"
      action="Try again"
      onSubmit={(values) => call('outbound.retry', { id, key: values.text('key') })}
    >
      <TextField
        name="key"
        label="Key"
        type="password"
        hint={`It is sent to ${address} alone.`}
        required
        autoFocus
      />
    </FormDialog>
  );
}

/** How far a task that the owner sent has got. */
export function OutboxProgress({ task }: { task: TaskSummary }): ReactNode {
  const ui = useUi();
  const { id } = task;
  const status = useApi('outbound.status', { id });
  const isOutboxPaused = useApi('settings.get', {})?.webhooksPaused;
  if (!status) return null;
  const { state, address, problem, needsKey, nextAttemptAt, isPaused } = status;
  const cancel = (): void => ui.act(() => call('outbound.cancel', { id }), 'Canceled');

  if (state === 'review')
    return (
      <Callout
        tone="accent"
        actions={
          <>
            <Button
              variant="quiet"
              onPress={() =>
                ui.open(<AllowTurns send={(turns) => call('outbound.approve', { id, turns })} />)
              }
            >
              Allow turns…
            </Button>
            <Button onPress={cancel}>Discard</Button>
            <Button
              variant="primary"
              onPress={() => ui.act(() => call('outbound.approve', { id }), 'Sending')}
            >
              Approve and send
            </Button>
          </>
        }
      >
        A local agent wrote this. Nothing goes to {address} until you approve it.
      </Callout>
    );
  if (status.mayHaveRun && !needsKey) {
    const retry = (skip: boolean, done: string): void =>
      ui.act(() => call('outbound.retry', { id, skip }), done);
    return (
      <Callout
        tone="warn"
        actions={
          <>
            <Button onPress={() => retry(false, 'Sending again')}>Send again</Button>
            {status.remoteTaskId === null ? (
              <Button variant="quiet" onPress={cancel}>
                Cancel the task
              </Button>
            ) : (
              <Button variant="quiet" onPress={() => retry(true, 'Checking')}>
                Check for their answer
              </Button>
            )}
          </>
        }
      >
        <strong>This may have run.</strong> Your message went out, and they did not confirm it. If you send it
        again, they may do the work twice.
      </Callout>
    );
  }
  if (problem) {
    const fixButton =
      needsKey && !isPaused ? (
        <Button onPress={() => ui.open(<GiveKey id={id} address={address} />)}>Give a key…</Button>
      ) : isOutboxPaused ? (
        <ResumeSendingButton />
      ) : (
        <Button onPress={() => ui.act(() => call('outbound.retry', { id }), 'Trying again')}>Try now</Button>
      );
    const actions = (
      <>
        {fixButton}
        <Button variant="quiet" onPress={cancel}>
          Cancel the task
        </Button>
      </>
    );
    return (
      <Callout tone="warn" actions={state !== 'settled' && actions}>
        {isPaused ? pausedText(status) : problem}{' '}
        {nextAttemptAt !== null && `Intray tries again ${soonOrAt(nextAttemptAt)}.`}
      </Callout>
    );
  }
  if (state === 'queued') return <StatusLine icon={Send}>Sending to {address}</StatusLine>;
  return (
    !isTerminalOrInterrupted(task.state) && (
      <StatusLine icon={Clock}>Delivered to {address}, and waiting for the answer</StatusLine>
    )
  );
}
