import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { AddPreview } from '../../../contract/introductions.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { call } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { Disclosure, FieldRow, takesLines, TextArea, TextField, type Values } from '../../ui/form.tsx';
import { Badge } from '../../ui/status.tsx';
import { Person } from './person.tsx';
import { AgentField, LookAlikeNotice, NoPublicAddress, ScreenedField } from './terms.tsx';

const ACTIONS: Record<AddPreview['kind'], string> = {
  address: 'Send request',
  invitation: 'Connect',
  key: 'Add',
};

const HINTS: Record<AddPreview['kind'], string> = {
  address: 'They get a request, which they can accept or decline.',
  invitation: 'They have invited you, so there is nothing for them to accept.',
  key: 'This holds a key, which lets you write to them. It does not let them write to you.',
};

export function AddContact(): ReactNode {
  const ui = useUi();
  const [address, setAddress] = useState('');
  const { data } = useQuery({
    queryKey: ['contacts.preview', address],
    // What is half typed is no error yet. Submitting it names the cause.
    queryFn: () => call('contacts.preview', { address }).catch(() => null),
    enabled: address.trim() !== '',
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const preview = address.trim() === '' ? null : data;

  async function add(values: Values): Promise<void> {
    const { id } = await call('contacts.add', {
      address,
      note: values.text('note'),
      name: values.text('name') || undefined,
      agent: values.text('agent') || undefined,
      screened: values.has('screened'),
    });
    await ui.refresh();
    ui.go('contacts', { section: id });
  }

  return (
    <FormDialog title="Add a contact" action={ACTIONS[preview?.kind ?? 'address']} onSubmit={add}>
      <TextField
        name="address"
        label="Their address or invitation"
        placeholder="https://relay.example.org/a2a/bo/main/"
        hint={preview ? HINTS[preview.kind] : 'For someone on your own relay, @handle is enough.'}
        // A block of several lines holds a key, so the field shows only its address.
        value={address.includes('\n') ? (preview?.address ?? '…') : address}
        onChange={({ target }) => setAddress(target.value)}
        onPaste={takesLines(setAddress)}
        required
        autoFocus
      />
      {preview && (
        <>
          <Person name={preview.name} address={preview.address}>
            {preview.contactId !== null && <Badge tone="neutral" label="Already a contact" />}
          </Person>
          <LookAlikeNotice candidate={preview} />
        </>
      )}
      {preview?.kind !== 'key' && (
        <NoPublicAddress>
          only one direction can work: you can write to them, and they cannot write first.
        </NoPublicAddress>
      )}
      {(preview?.kind ?? 'address') === 'address' && (
        <TextArea
          name="note"
          label="Note"
          placeholder="Optional. Say who you are"
          rows={2}
          maxLength={LIMITS.introductionNoteCharacters}
        />
      )}
      <Disclosure title="Name and screening">
        <FieldRow>
          <TextField name="name" label="Name" placeholder={preview?.name ?? 'Their handle'} />
          <AgentField />
        </FieldRow>
        <ScreenedField />
      </Disclosure>
    </FormDialog>
  );
}
