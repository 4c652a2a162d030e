import { SquarePen } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Contact, Trust } from '../../../contract/contacts.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { SECOND } from '../../../shared/clock.ts';
import { call, useApi } from '../../core/api.ts';
import { counted, formatBrief, formatDate } from '../../core/format.ts';
import { isOutgoing, nameOf, statusLabelOf } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import {
  BareSelect,
  Disclosure,
  FieldRow,
  Form,
  SaveAction,
  TextField,
  type Values,
} from '../../ui/form.tsx';
import { Card, CardLink, Section, Setting } from '../../ui/page.tsx';
import { Badge, Callout } from '../../ui/status.tsx';
import { writeTo } from '../outbound/compose.tsx';
import { connectionLabel, ConnectionNotice, RemoveContact, takesMail } from './connection.tsx';
import styles from './contacts.module.css';
import { canTakeAddress, GiveAddress } from './join-address.tsx';
import { AddKey, KeyTable } from './keys.tsx';
import { TheirAddress } from './terms.tsx';

export const TRUST: Record<Trust, string> = { trusted: 'Trusted', screened: 'Screened', blocked: 'Blocked' };

const TRUST_MEANS: Record<Trust, string> = {
  trusted: 'Their tasks go straight to your inbox.',
  screened: 'Their tasks wait in Requests until you approve them.',
  blocked: 'Whatever they send is refused.',
};

function History({ contact }: { contact: Contact }): ReactNode {
  const ui = useUi();
  const tasks = useApi('tasks.list', { folder: 'all', contact: contact.id, limit: 8 })?.items;
  if (!tasks?.length) return null;
  const filter = { contact: { id: contact.id, name: nameOf(contact) } };
  return (
    <Section title="History" actions={<Button onPress={() => ui.go('all', { filter })}>Show all</Button>}>
      <Card>
        {tasks.map((task) => (
          <CardLink key={task.id} title={task.subject} onPress={() => ui.openTask(task.id)}>
            {contact.connection && (
              <span className={styles.direction}>{isOutgoing(task) ? 'From you' : 'To you'}</span>
            )}
            <Badge {...statusLabelOf(task)} />
            <time>{formatBrief(task.updatedAt)}</time>
          </CardLink>
        ))}
      </Card>
    </Section>
  );
}

function WriteButton({ contact }: { contact: Contact }): ReactNode {
  const ui = useUi();
  return (
    takesMail(contact) && (
      <Button variant="primary" icon={SquarePen} onPress={() => writeTo(ui, contact)}>
        Write
      </Button>
    )
  );
}

/** For a device, which cannot change a contact. */
export function ContactSummary({ contact }: { contact: Contact }): ReactNode {
  return (
    <>
      <Section
        title={nameOf(contact)}
        leads
        about={
          contact.kind === 'caller' && (
            <>
              {contact.connection && <TheirAddress address={contact.connection.address} />}
              {!connectionLabel(contact) && <span className={styles.line}>{TRUST_MEANS[contact.trust]}</span>}
            </>
          )
        }
        actions={<WriteButton contact={contact} />}
      >
        <ConnectionNotice contact={contact} />
        <Callout tone="neutral">
          Trust, keys and limits are changed on the computer that has your inbox.
        </Callout>
      </Section>
      <History contact={contact} />
    </>
  );
}

function Details({ contact }: { contact: Contact }): ReactNode {
  const ui = useUi();
  const isCaller = contact.kind === 'caller';
  const save = (values: Values): Promise<Contact> =>
    call('contacts.set', {
      id: contact.id,
      ...(isCaller && { name: values.text('name') }),
      sendsPerMinute: values.number('sendsPerMinute') ?? 0,
      readsPerMinute: values.number('readsPerMinute') ?? 0,
      waitSeconds: values.number('waitSeconds'),
    });
  return (
    <>
      {isCaller && (
        <Section
          title="Keys"
          about={contact.keys.length === 0 && 'They have none.'}
          actions={<Button onPress={() => ui.open(<AddKey contact={contact} />)}>Add a key</Button>}
        >
          {contact.keys.length > 0 && <KeyTable keys={contact.keys} />}
        </Section>
      )}
      <Section
        title={isCaller ? 'Name and limits' : 'Limits'}
        about={isCaller && 'All their keys share these limits.'}
      >
        <Card>
          <Form onSubmit={save} done="Saved">
            {isCaller && (
              <FieldRow>
                <TextField name="name" label="Name" defaultValue={contact.name} required />
              </FieldRow>
            )}
            <FieldRow>
              <TextField
                name="sendsPerMinute"
                label="Sends a minute"
                hint="0 is no limit."
                type="number"
                min={0}
                required
                defaultValue={contact.sendsPerMinute}
              />
              <TextField
                name="readsPerMinute"
                label="Reads a minute"
                hint="0 is no limit."
                type="number"
                min={0}
                required
                defaultValue={contact.readsPerMinute}
              />
              <TextField
                name="waitSeconds"
                label="Seconds a send waits"
                hint="For a quick answer, before the receipt."
                type="number"
                min={0}
                max={LIMITS.longestWaitMs / SECOND}
                step="any"
                placeholder="Automatic"
                defaultValue={contact.waitSeconds ?? ''}
              />
            </FieldRow>
            <SaveAction />
          </Form>
        </Card>
      </Section>
    </>
  );
}

function Standing({ contact }: { contact: Contact }): ReactNode {
  const ui = useUi();
  const { id, name, trust } = contact;
  return (
    <Card>
      <Setting title="Trust" about={TRUST_MEANS[trust]}>
        <BareSelect
          aria-label="Trust"
          options={TRUST}
          value={trust}
          onChange={(chosen) =>
            ui.act(() => call('contacts.set', { id, trust: chosen }), `${name} is ${chosen}`)
          }
        />
      </Setting>
      {canTakeAddress(contact) && (
        <Setting title="Their address" about="With it, you can write to them by name.">
          <Button onPress={() => ui.open(<GiveAddress contact={contact} />)}>Add an address…</Button>
        </Setting>
      )}
      <Setting title="Remove this contact" about="It ends both directions. Your tasks with them stay.">
        <Button onPress={() => ui.open(<RemoveContact contact={contact} />)}>Remove…</Button>
      </Setting>
    </Card>
  );
}

export function ContactView({ contact }: { contact: Contact }): ReactNode {
  const { agent, connection, createdAt, taskCount } = contact;
  const isCaller = contact.kind === 'caller';
  const address = connection?.address ?? contact.address;
  return (
    <>
      <Section
        title={nameOf(contact)}
        leads
        about={
          isCaller ? (
            <>
              {address && <TheirAddress address={address} />}
              <span className={styles.line}>
                A contact of {agent} since {formatDate(createdAt)}
                {taskCount > 0 && `, with ${counted(taskCount, 'task')}`}.
              </span>
            </>
          ) : (
            `Everyone who writes to ${agent} with no key. They share these limits, and always land in Requests.`
          )
        }
        actions={<WriteButton contact={contact} />}
      >
        <ConnectionNotice contact={contact} />
      </Section>
      <History contact={contact} />
      {isCaller && <Standing contact={contact} />}
      {connection || (isCaller && contact.keys.length === 0) ? (
        <Disclosure title="Name, limits and keys">
          <Details contact={contact} />
        </Disclosure>
      ) : (
        <Details contact={contact} />
      )}
    </>
  );
}
