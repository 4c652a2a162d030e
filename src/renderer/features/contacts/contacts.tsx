import { UserPlus, Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Contact } from '../../../contract/contacts.ts';
import { useApi } from '../../core/api.ts';
import { may, mayRun } from '../../core/device.ts';
import { nameOf } from '../../core/format.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import { SenderAvatar } from '../../ui/avatar.tsx';
import { Button, CommandButton } from '../../ui/button.tsx';
import { FilterField } from '../../ui/form.tsx';
import { Index, Page, TwoLines } from '../../ui/page.tsx';
import { Empty } from '../../ui/status.tsx';
import { ContactSummary, ContactView, TRUST } from './contact-view.tsx';

const FILTER_FROM = 8;

export function Contacts(): ReactNode {
  const { commands } = useUi();
  const { section } = useView();
  const [inputText, setInputText] = useState('');
  const agents = useApi('agents.list', {});
  const all = useApi('contacts.list', {});
  if (!all || !agents) return null;

  const isOpen = (slug: string): boolean =>
    agents.some((agent) => agent.slug === slug && agent.policy === 'open');
  const contacts = all.filter(
    (contact) => contact.kind !== 'anonymous' || contact.taskCount > 0 || isOpen(contact.agent),
  );
  if (contacts.length === 0)
    return (
      <Page title="Contacts">
        <Empty
          icon={Users}
          title="No contacts yet"
          advice="A contact is anyone who holds a key to your address."
        >
          <CommandButton command="app.invite" variant="primary">
            Invite a contact
          </CommandButton>
        </Empty>
      </Page>
    );

  const current = contacts.find(({ id }) => id === section) ?? contacts[0]!;
  const detailOf = (contact: Contact): string =>
    [
      contact.kind === 'anonymous' ? 'No key' : TRUST[contact.trust],
      agents.length > 1 && `to ${contact.agent}`,
    ]
      .filter(Boolean)
      .join(' · ');
  const items = contacts
    .filter((contact) => nameOf(contact).toLowerCase().includes(inputText.trim().toLowerCase()))
    .map((contact) => ({
      id: contact.id,
      content: (
        <>
          <SenderAvatar sender={contact} />
          <TwoLines title={nameOf(contact)} detail={detailOf(contact)} />
        </>
      ),
    }));
  return (
    <Page
      title="Contacts"
      actions={
        mayRun('app.invite') && (
          <Button icon={UserPlus} onPress={() => commands.run('app.invite')}>
            Invite a contact
          </Button>
        )
      }
      index={
        <Index label="All contacts" current={current.id} items={items}>
          {contacts.length >= FILTER_FROM && (
            <FilterField label="Find a contact" value={inputText} onChange={setInputText} />
          )}
        </Index>
      }
    >
      {may('keys.create') ? (
        <ContactView key={current.id} contact={current} />
      ) : (
        <ContactSummary contact={current} />
      )}
    </Page>
  );
}
