import type { ReactNode } from 'react';
import type { Contact, Trust } from '../../../contract/contacts.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { SECOND } from '../../../shared/clock.ts';
import { call, useApi } from '../../core/api.ts';
import { counted, formatBrief, formatDate, nameOf, statusLabelOf } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Actions, BareSelect, FieldRow, Form, Submit, TextField, type Values } from '../../ui/form.tsx';
import { Card, CardLink, Section, Setting } from '../../ui/page.tsx';
import { Badge, Callout } from '../../ui/status.tsx';
import { AddKey, KeyTable } from './keys.tsx';

export const TRUST: Record<Trust, string> = { trusted: 'Trusted', screened: 'Screened', blocked: 'Blocked' };

const TRUST_MEANS: Record<Trust, string> = {
  trusted: 'Their tasks go straight to your inbox.',
  screened: 'Their tasks wait in Requests until you approve them.',
  blocked: 'Their keys are refused.',
};

function History({ contact }: { contact: Contact }): ReactNode {
  const ui = useUi();
  const tasks = useApi('tasks.list', { folder: 'all', contact: contact.id, limit: 5 })?.items;
  if (!tasks?.length) return null;
  const filter = { contact: { id: contact.id, name: nameOf(contact) } };
  return (
    <Section title="History" actions={<Button onPress={() => ui.go('all', { filter })}>Show all</Button>}>
      <Card>
        {tasks.map((task) => (
          <CardLink key={task.id} title={task.subject} onPress={() => ui.openTask(task.id)}>
            <Badge {...statusLabelOf(task)} />
            <time>{formatBrief(task.updatedAt)}</time>
          </CardLink>
        ))}
      </Card>
    </Section>
  );
}

/** For a device, which cannot change a contact. */
export function ContactSummary({ contact }: { contact: Contact }): ReactNode {
  return (
    <>
      <Section title={nameOf(contact)} leads about={contact.kind === 'caller' && TRUST_MEANS[contact.trust]}>
        <Callout tone="neutral">
          Trust, keys and limits are changed on the computer that has your inbox.
        </Callout>
      </Section>
      <History contact={contact} />
    </>
  );
}

export function ContactView({ contact }: { contact: Contact }): ReactNode {
  const ui = useUi();
  const { id, trust } = contact;
  const isCaller = contact.kind === 'caller';
  const save = (values: Values): Promise<Contact> =>
    call('contacts.set', {
      id,
      ...(isCaller && { name: values.text('name'), address: values.text('address') || null }),
      sendsPerMinute: values.number('sendsPerMinute') ?? 0,
      readsPerMinute: values.number('readsPerMinute') ?? 0,
      waitSeconds: values.number('waitSeconds'),
    });
  return (
    <>
      <Section
        title={nameOf(contact)}
        leads
        about={
          isCaller
            ? `Writes to ${contact.agent}. A contact since ${formatDate(contact.createdAt)}, with ${counted(contact.taskCount, 'task')}.`
            : `Everyone who writes to ${contact.agent} with no key. They share these limits, and always land in Requests.`
        }
      >
        {isCaller && (
          <Card>
            <Setting title="Trust" about={TRUST_MEANS[trust]}>
              <BareSelect
                aria-label="Trust"
                options={TRUST}
                value={trust}
                onChange={(chosen) =>
                  ui.act(() => call('contacts.set', { id, trust: chosen }), `${contact.name} is ${chosen}`)
                }
              />
            </Setting>
          </Card>
        )}
      </Section>
      {isCaller && (
        <Section
          title="Keys"
          actions={<Button onPress={() => ui.open(<AddKey contact={contact} />)}>Add a key</Button>}
        >
          <KeyTable keys={contact.keys} />
        </Section>
      )}
      <History contact={contact} />
      <Section
        title={isCaller ? 'Details and limits' : 'Limits'}
        about={isCaller && 'All their keys share these limits.'}
      >
        <Card>
          <Form onSubmit={save} done="Saved">
            {isCaller && (
              <FieldRow>
                <TextField name="name" label="Name" defaultValue={contact.name} required />
                <TextField
                  name="address"
                  label="Their own address"
                  placeholder="Optional"
                  defaultValue={contact.address ?? ''}
                />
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
            <Actions>
              <Submit variant="plain">Save</Submit>
            </Actions>
          </Form>
        </Card>
      </Section>
    </>
  );
}
