import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId, useState } from 'react';
import type { RemoteCard } from '../../../contract/outbound.ts';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Avatar } from '../../ui/avatar.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { FieldRow, Form, FormError, Select, Submit, TextField, type Values } from '../../ui/form.tsx';
import { Keys } from '../../ui/keys.tsx';
import { Inline } from '../../ui/layout.tsx';
import { Badge, Callout } from '../../ui/status.tsx';
import { Editor } from '../composer/editor.tsx';
import { contentOf, isBlank, problemWith, useWriting } from '../composer/writing.ts';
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

export function Compose(): ReactNode {
  const ui = useUi();
  const listId = useId();
  const remotes = useApi('outbound.remotes', {}) ?? [];
  const agents = useApi('agents.list', {}) ?? [];
  const [writing, change] = useWriting('compose');
  const [inputText, setInputText] = useState('');
  // Fetch the card only for a complete address, since a partial one could name another host.
  const [address, setAddress] = useState('');
  const card = useQuery({
    queryKey: ['outbound.card', address],
    queryFn: () => call('outbound.card', { address }),
    enabled: address !== '',
    gcTime: 0,
    meta: { topics: [], showsOwnError: true },
  });

  async function send(values: Values): Promise<void> {
    const problem = isBlank(writing) ? 'There is nothing to send yet.' : problemWith(writing);
    if (problem) throw new Error(problem);
    const target = {
      address: address || inputText,
      key: values.text('key') || undefined,
      agent: values.text('agent') || undefined,
    };
    const task = await ui.unsent.send('compose', writing, async () =>
      call('outbound.send', { ...(await contentOf(writing)), ...target }),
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
            placeholder="An A2A address, or paste a whole invitation"
            list={listId}
            required
            autoFocus
            value={inputText}
            onChange={({ target }) => {
              setInputText(target.value);
              setAddress(remotes.some((remote) => remote.address === target.value) ? target.value : '');
            }}
            onBlur={() => setAddress(address || inputText.trim())}
            onKeyDown={(event) => {
              if (event.key !== 'Enter' || event.ctrlKey || event.metaKey || event.nativeEvent.isComposing)
                return;
              event.preventDefault();
              event.currentTarget.form?.querySelector('textarea')?.focus();
            }}
            onPaste={(event) => {
              const pasted = event.clipboardData.getData('text').trim();
              if (!pasted.includes('\n')) return;
              // An invitation holds a key, so the field shows only its address.
              event.preventDefault();
              setInputText(/https?:\/\/\S+/.exec(pasted)?.[0] ?? pasted);
              setAddress(pasted);
            }}
          />
          {agents.length > 1 && (
            <Select
              name="agent"
              label="From"
              options={Object.fromEntries(agents.map(({ slug }) => [slug, slug]))}
              defaultValue={agents.find((agent) => agent.isDefault)?.slug}
            />
          )}
        </FieldRow>
        <datalist id={listId}>
          {remotes.map((remote) => (
            <option key={remote.id} value={remote.address}>
              {remote.name}
            </option>
          ))}
        </datalist>
        {card.isFetching && <Callout tone="neutral">Looking for their card…</Callout>}
        {card.data && <CardSummary card={card.data} />}
        {card.error && <Callout tone="warn">{card.error.message}</Callout>}
        {(card.error || (card.data && !card.data.hasKey)) && (
          <TextField
            name="key"
            label="Key"
            type="password"
            hint="If they gave you one. It is kept with this address and sent nowhere else."
          />
        )}
        <FormError />
        <Editor
          writing={writing}
          change={change}
          label="Message"
          placeholder="What would you like them to do?"
          inDialog
        >
          <Submit>
            Send <Keys command="write.send" />
          </Submit>
        </Editor>
      </Form>
    </Dialog>
  );
}
