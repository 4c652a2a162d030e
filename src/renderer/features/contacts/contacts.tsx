import { Link, Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Contact } from '../../../contract/contacts.ts';
import { useApi } from '../../core/api.ts';
import { may } from '../../core/device.ts';
import { nameOf } from '../../core/task-words.ts';
import { useView } from '../../core/ui-controller.ts';
import { Avatar, SenderAvatar } from '../../ui/avatar.tsx';
import { CommandButton } from '../../ui/button.tsx';
import { FilterField } from '../../ui/form.tsx';
import { Inline } from '../../ui/layout.tsx';
import { Index, Page, TwoLines } from '../../ui/page.tsx';
import { Empty } from '../../ui/status.tsx';
import { connectionLabel } from './connection.tsx';
import { ContactSummary, ContactView, TRUST } from './contact-view.tsx';
import { InvitationView } from './invitation-link.tsx';

const FILTER_FROM = 8;

export function Contacts(): ReactNode {
  const { section } = useView();
  const [inputText, setInputText] = useState('');
  const agents = useApi('agents.list', {});
  const all = useApi('contacts.list', {});
  const invitations = useApi('contacts.invitations', {}, may('contacts.invitations')) ?? [];
  if (!all || !agents) return null;

  const isOpen = (slug: string): boolean =>
    agents.some((agent) => agent.slug === slug && agent.policy === 'open');
  const contacts = all.filter(
    (contact) => contact.kind !== 'anonymous' || contact.taskCount > 0 || isOpen(contact.agent),
  );
  if (contacts.length + invitations.length === 0)
    return (
      <Page title="Contacts">
        <Empty
          icon={Users}
          title="No contacts yet"
          advice="Add someone by their address or invitation, or send them an invitation of yours."
        >
          <Inline>
            <CommandButton command="app.invite">Invite a contact</CommandButton>
            <CommandButton command="app.addContact" variant="primary">
              Add a contact
            </CommandButton>
          </Inline>
        </Empty>
      </Page>
    );

  const current = contacts.find(({ id }) => id === section) ?? contacts[0];
  const invitation = invitations.find(({ id }) => id === section) ?? (current ? undefined : invitations[0]);
  const View = may('keys.create') ? ContactView : ContactSummary;
  const detailOf = (contact: Contact): string =>
    [
      contact.kind === 'anonymous' ? 'No key' : (connectionLabel(contact)?.label ?? TRUST[contact.trust]),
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
  const invited = invitations.map(({ id, name }) => ({
    id,
    content: (
      <>
        <Avatar name="" icon={Link} />
        <TwoLines title={name ?? 'Invitation'} detail={name === null ? 'Not used yet' : 'Invited'} />
      </>
    ),
  }));
  return (
    <Page
      title="Contacts"
      actions={
        <>
          <CommandButton command="app.invite" variant="quiet">
            Invite a contact
          </CommandButton>
          <CommandButton command="app.addContact">Add a contact</CommandButton>
        </>
      }
      index={
        <Index label="All contacts" current={(invitation ?? current)?.id} items={[...items, ...invited]}>
          {contacts.length >= FILTER_FROM && (
            <FilterField label="Find a contact" value={inputText} onChange={setInputText} />
          )}
        </Index>
      }
    >
      {invitation ? (
        <InvitationView invitation={invitation} />
      ) : (
        current && <View key={current.id} contact={current} />
      )}
    </Page>
  );
}
