// Makes an address that the owner writes to a contact's own, from either of the two.
import { type ReactNode, useId } from 'react';
import type { Contact } from '../../../contract/contacts.ts';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { Select, TextField } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';
import { TheirAddress } from './terms.tsx';

export const canTakeAddress = ({ kind, trust, connection }: Contact): boolean =>
  kind === 'caller' && trust !== 'blocked' && !connection;

export function GiveAddress({ contact: { id, name, address } }: { contact: Contact }): ReactNode {
  const listId = useId();
  const remotes = useApi('outbound.remotes', {})?.filter(({ contactId }) => contactId === null) ?? [];
  return (
    <FormDialog
      title={`Add ${name}’s address`}
      action="Add"
      done={`The address is now ${name}’s`}
      onSubmit={(values) => call('contacts.join', { id, address: values.text('address') })}
    >
      <TextField
        name="address"
        label="Their address"
        hint="Anything that you have sent there joins their history, and you can write to them by name."
        list={listId}
        defaultValue={address ?? ''}
        required
        autoFocus
      />
      <datalist id={listId}>
        {remotes.map((remote) => (
          <option key={remote.id} value={remote.address}>
            {remote.name}
          </option>
        ))}
      </datalist>
    </FormDialog>
  );
}

function JoinToContact({ address, contacts }: { address: string; contacts: Contact[] }): ReactNode {
  const namesAgent = contacts.some(({ agent }) => agent !== contacts[0]?.agent);
  const options = contacts.map(
    ({ id, name, agent }) => [id, namesAgent ? `${name} (${agent})` : name] as const,
  );
  return (
    <FormDialog
      title="Whose address is this?"
      action="Join"
      done="The address is joined to the contact"
      onSubmit={(values) => call('contacts.join', { id: values.text('id'), address })}
    >
      <TheirAddress address={address} />
      <Select name="id" label="Contact" options={{ '': 'Choose…', ...Object.fromEntries(options) }} />
      <Muted>What you have sent there joins their history, and you can write to them by name.</Muted>
    </FormDialog>
  );
}

/** The command's handler, for a sent task whose address is nobody's while some contact lacks one. */
export function useJoinContact(task: TaskSummary | undefined): (() => void) | undefined {
  const ui = useUi();
  const address = task?.contact.kind === 'remote' && !task.contact.joinedTo ? task.contact.address : null;
  const contacts = useApi('contacts.list', {}, address !== null)?.filter(canTakeAddress) ?? [];
  if (address === null || contacts.length === 0) return undefined;
  return () => ui.open(<JoinToContact address={address} contacts={contacts} />);
}
