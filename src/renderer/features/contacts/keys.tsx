import type { ReactNode } from 'react';
import type { Contact, Key } from '../../../contract/contacts.ts';
import { call } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import type { StatusLabel } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { FieldRow, Select } from '../../ui/form.tsx';
import { Inline, Muted, ScreenReaderOnly } from '../../ui/layout.tsx';
import { Table } from '../../ui/page.tsx';
import { Badge } from '../../ui/status.tsx';
import { ExpiryField, expiryOf, NewKeyDialog } from './new-key.tsx';

const GRACE = { '0s': 'At once', '3600s': 'In an hour', '86400s': 'In a day', '604800s': 'In a week' };

/** Why the key no longer works, if it does not. */
export function endOf({ revokedAt, expiresAt }: Key): StatusLabel | null {
  if (revokedAt !== null) return { label: 'Revoked', tone: 'neutral' };
  return expiresAt !== null && expiresAt <= Date.now() ? { label: 'Expired', tone: 'neutral' } : null;
}

function Rotate({ old }: { old: Key }): ReactNode {
  const ui = useUi();
  return (
    <FormDialog
      title={`Rotate ${old.name}’s key`}
      action="Make a new key"
      onSubmit={async (values) => {
        const graceSeconds = Number.parseInt(values.text('grace'));
        ui.open(
          <NewKeyDialog
            made={await call('keys.rotate', { id: old.id, graceSeconds, expiresAt: expiryOf(values) })}
          />,
        );
      }}
    >
      <Muted>They keep their tasks, and need only swap the key.</Muted>
      <FieldRow>
        <Select name="grace" label="The old key stops" options={GRACE} defaultValue="86400s" />
        <ExpiryField replaces={old} />
      </FieldRow>
    </FormDialog>
  );
}

function Revoke({ old }: { old: Key }): ReactNode {
  return (
    <FormDialog
      title={`Revoke ${old.name}’s key?`}
      action="Revoke"
      danger
      confirms
      done="Key revoked"
      onSubmit={() => call('keys.revoke', { id: old.id })}
    >
      <Muted>
        The key that begins <code>{old.prefix}</code> stops working at once, and for good.
      </Muted>
    </FormDialog>
  );
}

export function AddKey({ contact: { name, agent } }: { contact: Contact }): ReactNode {
  const ui = useUi();
  return (
    <FormDialog
      title={`Another key for ${name}`}
      action="Make a key"
      onSubmit={async (values) =>
        ui.open(
          <NewKeyDialog
            made={await call('keys.create', { name, agent, addKey: true, expiresAt: expiryOf(values) })}
          />,
        )
      }
    >
      <ExpiryField />
    </FormDialog>
  );
}

export function KeyTable({ keys, namesHolders }: { keys: Key[]; namesHolders?: boolean }): ReactNode {
  const ui = useUi();
  return (
    <Table
      label="Keys"
      columns={[
        ...(namesHolders ? ['Contact'] : []),
        'Key',
        'Last used',
        'Expires',
        <ScreenReaderOnly key="">Actions</ScreenReaderOnly>,
      ]}
    >
      {keys.map((key) => {
        const end = endOf(key);
        return (
          <tr key={key.id}>
            {namesHolders && (
              <td>
                <bdi>{key.name}</bdi>
              </td>
            )}
            <td>
              <code>{key.prefix}…</code>
            </td>
            <td>{key.lastUsedAt === null ? 'Never' : <time>{formatMoment(key.lastUsedAt)}</time>}</td>
            <td>
              {key.revokedAt === null &&
                (key.expiresAt === null ? 'Never' : <time>{formatMoment(key.expiresAt)}</time>)}
            </td>
            <td>
              <Inline end>
                {end ? (
                  <Badge {...end} />
                ) : (
                  <>
                    <Button variant="quiet" onPress={() => ui.open(<Rotate old={key} />)}>
                      Rotate
                    </Button>
                    <Button variant="quiet" onPress={() => ui.open(<Revoke old={key} />)}>
                      Revoke
                    </Button>
                  </>
                )}
              </Inline>
            </td>
          </tr>
        );
      })}
    </Table>
  );
}
