// The button that removes the cause of a refusal, while that cause still holds.
import type { ReactNode } from 'react';
import type { Agent } from '../../../contract/agents.ts';
import type { Contact, RejectedRequestRecord } from '../../../contract/contacts.ts';
import { call } from '../../core/api.ts';
import { may } from '../../core/device.ts';
import { nameOf } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';
import { OpenDoorButton } from '../agents/access.tsx';
import { AddKey, endOf } from './keys.tsx';
import { ScreenedField } from './terms.tsx';

const RATES = {
  send_rate: { name: 'sendsPerMinute', label: 'Sends a minute' },
  read_rate: { name: 'readsPerMinute', label: 'Reads a minute' },
} as const;

function Unblock({ contact: { id, name } }: { contact: Contact }): ReactNode {
  return (
    <FormDialog
      title={`Unblock ${name}?`}
      action="Unblock"
      confirms
      done={`${name} is unblocked`}
      onSubmit={(values) =>
        call('contacts.set', { id, trust: values.has('screened') ? 'screened' : 'trusted' })
      }
    >
      <Muted>Their keys work again.</Muted>
      <ScreenedField defaultChecked />
    </FormDialog>
  );
}

function RaiseLimit({ contact, cause }: { contact: Contact; cause: keyof typeof RATES }): ReactNode {
  const { name, label } = RATES[cause];
  return (
    <FormDialog
      title={`Raise the limit for ${nameOf(contact)}`}
      action="Save"
      done="Limit saved"
      onSubmit={(values) => call('contacts.set', { id: contact.id, [name]: values.number(name) })}
    >
      <TextField
        name={name}
        label={label}
        hint={`It is ${contact[name].toLocaleString()} now. 0 is no limit.`}
        type="number"
        min={0}
        defaultValue={2 * contact[name]}
        required
        autoFocus
      />
    </FormDialog>
  );
}

interface MendProps {
  cause: RejectedRequestRecord['cause'];
  agent: Agent | undefined;
  contact: Contact | undefined;
}

export function MendRefusal({ cause, agent, contact }: MendProps): ReactNode {
  const ui = useUi();
  if (!may('keys.create')) return null;
  const opens = (label: string, dialog: ReactNode): ReactNode => (
    <Button onPress={() => ui.open(dialog)}>{label}</Button>
  );
  const changeAccess = <Button onPress={() => ui.go('agents', { section: agent?.id })}>Change access</Button>;
  switch (cause) {
    case 'door_closed':
      return agent?.isBehindClosedDoor && <OpenDoorButton />;
    case 'no_key':
      return agent?.policy === 'contacts' && changeAccess;
    case 'agent_closed':
      return agent?.policy === 'closed' && changeAccess;
    case 'private_card':
      return agent?.visibility !== 'public' && changeAccess;
    case 'blocked':
      return contact?.trust === 'blocked' && opens('Unblock…', <Unblock contact={contact} />);
    case 'send_rate':
    case 'read_rate':
      return (
        contact &&
        contact[RATES[cause].name] > 0 &&
        opens('Raise the limit…', <RaiseLimit contact={contact} cause={cause} />)
      );
    case 'revoked_key':
    case 'expired_key':
      return contact?.keys.every(endOf) && opens('Give a new key…', <AddKey contact={contact} />);
    case 'unknown_key':
      return <CommandButton command="app.invite">Invite a contact</CommandButton>;
    case 'wrong_address':
      return (
        contact && (
          <Button onPress={() => ui.go('contacts', { section: contact.id })}>Open the contact</Button>
        )
      );
    case 'requests_full':
      return <Button onPress={() => ui.go('requests')}>Open Requests</Button>;
    case 'private_webhook':
      return <Button onPress={() => ui.go('settings', { section: 'webhooks' })}>Allow a host</Button>;
    case 'bad_token':
    case 'long_text':
    case null:
      break;
  }
  return null;
}
