// How far a contact's introduction has come, and the ways to mend or end it.
import { Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Contact } from '../../../contract/contacts.ts';
import { SENDING_IS_PAUSED } from '../../../contract/pauses.ts';
import { call } from '../../core/api.ts';
import { may } from '../../core/device.ts';
import type { StatusLabel } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Callout } from '../../ui/status.tsx';

/** Undefined once there is nothing to say. */
export function connectionLabel({ connection, trust }: Contact): StatusLabel | undefined {
  if (trust === 'blocked' || !connection) return undefined;
  const labels = {
    asking: { label: 'Request sent', tone: 'neutral' },
    proving: connection.isProved
      ? ({ label: 'Connecting', tone: 'neutral' } as const)
      : ({ label: 'Not yet proved', tone: 'warn' } as const),
    declined: { label: 'Declined', tone: 'neutral' },
    failed: { label: 'Not connected', tone: 'bad' },
    ended: { label: 'Not connected', tone: 'neutral' },
    connected: undefined,
  } as const;
  return labels[connection.state];
}

/** Whether mail to them goes now, or waits in the outbox for an introduction that is under way. */
export function takesMail({ connection, trust }: Contact): boolean {
  if (trust === 'blocked' || !connection) return false;
  return connection.canWrite || connection.state === 'asking' || connection.state === 'proving';
}

export function ConnectionNotice({ contact }: { contact: Contact }): ReactNode {
  const ui = useUi();
  const { id, connection, trust } = contact;
  if (!connection || trust === 'blocked') return null;
  const { state, isProved, canWrite, canReceive } = connection;
  // The service's sentence names a command.
  const problem = connection.problem === SENDING_IS_PAUSED ? 'Sending is paused.' : connection.problem;
  const name = <bdi>{contact.name}</bdi>;
  const ask = (words: string): ReactNode =>
    may('contacts.add') && (
      <Button onPress={() => ui.act(() => call('contacts.add', { address: id }), 'Request sent')}>
        {words}
      </Button>
    );
  switch (state) {
    case 'asking':
      return (
        <Callout tone={problem ? 'warn' : 'neutral'} icon={Clock}>
          Waiting for {name} to accept. What you write meanwhile waits in the outbox. {problem}
        </Callout>
      );
    case 'proving':
      if (isProved)
        return (
          <Callout tone="neutral" icon={Clock}>
            Connecting with {name}. This finishes by itself once their computer is awake, and what you write
            meanwhile waits in the outbox. {problem}
          </Callout>
        );
      return (
        <Callout tone="warn" icon={Clock}>
          <strong>Not yet proved.</strong> The inbox at this address has yet to confirm that it asked, and may
          be asleep. Until it does, neither of you gets the other’s mail. {problem}
        </Callout>
      );
    case 'declined':
      return (
        <Callout tone="neutral" actions={ask('Ask again')}>
          {name} declined your request.
        </Callout>
      );
    case 'ended':
      return (
        <Callout tone="neutral" actions={ask('Ask to connect')}>
          {name} has ended the connection, so neither of you can write to the other.
        </Callout>
      );
    case 'failed':
      return (
        <Callout tone="warn" actions={ask('Ask again')}>
          <strong>You are not connected.</strong> {problem}
        </Callout>
      );
    case 'connected':
      if (canWrite && canReceive) return problem && <Callout tone="warn">{problem}</Callout>;
      return (
        <Callout tone={problem ? 'warn' : 'neutral'} actions={ask(problem ? 'Ask again' : 'Ask to connect')}>
          {canWrite && <>You can write to {name}, but they cannot write to you first.</>}
          {canReceive && <>{name} can write to you, but you cannot write to them first.</>}
          {!canWrite && !canReceive && 'Neither of you can write to the other.'} {problem}
        </Callout>
      );
  }
}

export function RemoveContact({ contact: { id, name } }: { contact: Contact }): ReactNode {
  return (
    <FormDialog
      title={`Remove ${name}?`}
      action="Remove"
      danger
      confirms
      done={`${name} is removed`}
      onSubmit={() => call('contacts.remove', { id })}
    >
      <Muted>
        Neither of you can write to the other any more, or collect an answer to an open task. Mail that has
        not gone to them yet is canceled. Their inbox is told, if you are connected. Your tasks with them
        stay.
      </Muted>
    </FormDialog>
  );
}
