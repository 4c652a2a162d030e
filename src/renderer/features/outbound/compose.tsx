import { useQuery } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { isBlank } from '../../../contract/merge-writing.ts';
import type { Contact } from '../../../contract/contacts.ts';
import type { RemoteCard } from '../../../contract/outbound.ts';
import { IntrayError } from '../../../shared/errors.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { call, useApi } from '../../core/api.ts';
import { type UiController, useUi } from '../../core/ui-controller.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { FieldRow, Form, FormError, Select, Submit, takesLines, TextField } from '../../ui/form.tsx';
import { Keys } from '../../ui/keys.tsx';
import { Inline, Muted } from '../../ui/layout.tsx';
import { Badge, Callout } from '../../ui/status.tsx';
import { Editor } from '../composer/editor.tsx';
import { contentOf, useWriting } from '../composer/writing.ts';
import { connectionLabel, takesMail } from '../contacts/connection.tsx';
import { Person } from '../contacts/person.tsx';
import styles from './outbound.module.css';

const SKILLS_SHOWN = 6;

function CardSummary({ card }: { card: RemoteCard }): ReactNode {
  return (
    <section className={styles.card} aria-label="Their card">
      <Avatar name={card.name} />
      <div>
        <strong>
          <bdi>{card.name}</bdi>
        </strong>
        {card.provider && <bdi className={styles.quiet}> · {card.provider}</bdi>}
        <p className={styles.quiet}>{card.address}</p>
        <p className={styles.description} dir="auto">
          {card.description}
        </p>
        <Inline>
          {card.hasKey && <Badge tone="good" label="You have a key" />}
          {card.needsKey && !card.hasKey && <Badge tone="warn" label="Needs a key" />}
          {card.skills.slice(0, SKILLS_SHOWN).map(({ name }, index) => (
            <Badge key={index} tone="neutral" label={name.slice(0, 40)} />
          ))}
        </Inline>
      </div>
    </section>
  );
}

/** Enter in a one-line field would send the task. */
function goToMessageOnEnter(event: KeyboardEvent<HTMLInputElement>): void {
  if (event.key !== 'Enter' || event.ctrlKey || event.metaKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.querySelector('textarea')?.focus();
}

export function Compose({ startsAtMessage }: { startsAtMessage?: boolean }): ReactNode {
  const ui = useUi();
  const listId = useId();
  const toField = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (startsAtMessage) toField.current?.form?.querySelector('textarea')?.focus();
  }, [startsAtMessage]);
  const remotes = useApi('outbound.remotes', {}) ?? [];
  const agents = useApi('agents.list', {}) ?? [];
  const open = useWriting('compose');
  const { writing } = open;
  const recipient = writing.recipient ?? { to: '', key: '', agent: '' };
  const { to, key, subject = '' } = recipient;
  const chosen =
    agents.find(({ slug }) => slug === recipient.agent) ?? agents.find(({ isDefault }) => isDefault);
  const contacts = useApi('contacts.list', {})?.filter(takesMail) ?? [];
  const named = contacts.filter(({ name }) => name.toLowerCase() === to.trim().normalize().toLowerCase());
  const contact = named.find((each) => each.agent === chosen?.slug) ?? named[0];
  const agent = contact?.agent ?? chosen?.slug;
  const label = contact && connectionLabel(contact);
  const isInvitation = to.includes('\n');
  // Fetch the card only for a complete address, since a partial one could name another host.
  const [finishedTo, setFinishedTo] = useState('');
  const isComplete = to === finishedTo || isInvitation || remotes.some((remote) => remote.address === to);
  const address = isComplete && !contact ? to.trim() : '';
  const card = useQuery({
    queryKey: ['outbound.card', address],
    queryFn: () => call('outbound.card', { address }),
    enabled: address !== '',
    gcTime: 0,
    meta: { topics: [], showsOwnError: true },
  });

  const isForbidden = card.error instanceof IntrayError && card.error.code === 'forbidden';

  // A key belongs to the address that it was typed for.
  const setTo = (text: string): void => open.change({ recipient: { ...recipient, to: text, key: '' } });

  async function send(): Promise<void> {
    const problem = isBlank(writing) ? 'There is nothing to send yet.' : open.problem;
    if (problem) throw new Error(problem);
    const target = { address: contact?.id ?? to, key: key.trim() || undefined, agent };
    const task = await ui.unsent.send('compose', (sent) =>
      call('outbound.send', { ...contentOf(sent), ...target, subject }),
    );
    ui.close();
    ui.go('sent', { taskId: task.id, picked: true, filter: {} });
  }

  return (
    <Dialog title="New task" wide sticky>
      <Form onSubmit={send}>
        <FieldRow>
          <TextField
            label="To"
            placeholder="A contact’s name, or an A2A address"
            list={listId}
            required
            autoFocus
            ref={toField}
            // An invitation holds a key, so the field shows only its address.
            value={isInvitation ? (/https?:\/\/\S+/.exec(to)?.[0] ?? to) : to}
            onChange={({ target }) => setTo(target.value)}
            onBlur={() => setFinishedTo(to)}
            onKeyDown={goToMessageOnEnter}
            onPaste={takesLines(setTo)}
          />
          {agents.length > 1 && (
            <Select
              label="From"
              options={Object.fromEntries(agents.map(({ slug }) => [slug, slug]))}
              value={agent}
              onChange={(slug) => open.change({ recipient: { ...recipient, agent: slug } })}
            />
          )}
        </FieldRow>
        <datalist id={listId}>
          {contacts.map(({ id, name, connection }) => (
            <option key={id} value={name}>
              {connection?.address}
            </option>
          ))}
          {remotes
            .filter(({ contactId }) => contactId === null)
            .map((remote) => (
              <option key={remote.id} value={remote.address}>
                {remote.name}
              </option>
            ))}
        </datalist>
        {contact && (
          <Person name={contact.name} address={contact.connection?.address ?? null}>
            {label && <Badge {...label} />}
          </Person>
        )}
        {contact && !contact.connection?.canWrite && (
          <Muted>It will wait in the outbox until you are connected.</Muted>
        )}
        {card.isFetching && <Callout tone="neutral">Looking for their card…</Callout>}
        {card.data && <CardSummary card={card.data} />}
        {card.error && <Callout tone="warn">{card.error.message}</Callout>}
        {(key || (card.error && !isForbidden) || (card.data && !card.data.hasKey)) && (
          <TextField
            value={key}
            onChange={({ target }) => open.change({ recipient: { ...recipient, key: target.value } })}
            label="Key"
            type="password"
            hint="If they gave you one. It is kept with this address and sent nowhere else."
          />
        )}
        <TextField
          label="Subject"
          placeholder="Optional. Otherwise the first line"
          dir="auto"
          maxLength={LIMITS.subjectCharacters}
          value={subject}
          onChange={({ target }) => open.change({ recipient: { ...recipient, subject: target.value } })}
          onKeyDown={goToMessageOnEnter}
        />
        <FormError />
        <Editor {...open} label="Message" placeholder="What would you like them to do?" inDialog>
          <Submit>
            Send <Keys command="write.send" />
          </Submit>
        </Editor>
      </Form>
    </Dialog>
  );
}

/** Opens a new task to the contact. Words that were begun for somebody else keep their recipient. */
export function writeTo(ui: UiController, { name, agent }: Contact): void {
  const writing = ui.unsent.get('compose');
  const to = writing.recipient?.to.trim();
  const isForAnother = !!to && to !== name && !isBlank(writing);
  if (isForAnother) ui.say('You have an unsent task to somebody else. Send or clear it first');
  else ui.unsent.change('compose', { recipient: { ...writing.recipient, to: name, key: '', agent } });
  ui.open(<Compose startsAtMessage={!isForAnother} />);
}
