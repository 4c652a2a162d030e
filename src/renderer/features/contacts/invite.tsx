import { type ReactNode, useState } from 'react';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { FieldRow, Select, TextField, type Values } from '../../ui/form.tsx';
import { InvitationLink } from './invitation-link.tsx';
import { ExpiryField, expiryOf, NewKeyDialog } from './new-key.tsx';
import { AgentField, NoPublicAddress, ScreenedField } from './terms.tsx';

const WAYS = { link: 'A person who uses Intray', key: 'A program, or any other caller' };

export function Invite(): ReactNode {
  const ui = useUi();
  // With no public address, a key for a program on this computer is the likelier need.
  const usual = useApi('status.get', {})?.publicAddress === null ? 'key' : 'link';
  const [chosen, choose] = useState<keyof typeof WAYS>();
  const isLink = (chosen ?? usual) === 'link';
  async function invite(values: Values): Promise<void> {
    const name = values.text('name');
    const terms = { agent: values.text('agent') || undefined, screened: values.has('screened') };
    if (isLink)
      return ui.open(
        <InvitationLink made={await call('contacts.invite', { ...terms, name: name || undefined })} />,
      );
    const made = await call('keys.create', { ...terms, name, expiresAt: expiryOf(values) });
    if (ui.view.get().route === 'contacts') ui.show({ section: made.contactId });
    ui.open(<NewKeyDialog made={made} />);
  }
  return (
    <FormDialog title="Invite a contact" action={isLink ? 'Make a link' : 'Make a key'} onSubmit={invite}>
      <Select
        label="Who is it for?"
        hint={
          isLink
            ? 'They paste one link, and you can both write.'
            : 'They get your address and a key, with examples.'
        }
        options={WAYS}
        value={chosen ?? usual}
        onChange={choose}
      />
      {isLink && <NoPublicAddress>the link will work on this computer only.</NoPublicAddress>}
      <FieldRow>
        <TextField
          name="name"
          label="Name"
          placeholder={isLink ? 'Optional. Otherwise their handle' : 'A person, a team or their agent'}
          required={!isLink}
          autoFocus
        />
        <AgentField />
      </FieldRow>
      {!isLink && <ExpiryField />}
      <ScreenedField />
    </FormDialog>
  );
}
