// Somebody's request to become a contact, as it waits in Requests.
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Candidate } from '../../../contract/introductions.ts';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { call, read } from '../../core/api.ts';
import { may, whereIfDevice } from '../../core/device.ts';
import { seenOf } from '../../core/seen.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import { CommandButton } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField, type Values } from '../../ui/form.tsx';
import { Inline, Muted, Stack } from '../../ui/layout.tsx';
import { Badge, Callout } from '../../ui/status.tsx';
import { Person } from '../contacts/person.tsx';
import { LookAlikeNotice, NoPublicAddress, ScreenedField, TheirAddress } from '../contacts/terms.tsx';
import type { RowChange } from '../list/use-selection.ts';
import styles from './introduction.module.css';

interface Request {
  task: TaskSummary;
  candidate: Candidate;
}

function Asker({ candidate }: { candidate: Candidate }): ReactNode {
  return (
    <>
      <Person name={candidate.name} address={candidate.address}>
        <Badge tone="warn" label={candidate.address === null ? 'Cannot be proved' : 'Not yet proved'} />
      </Person>
      {candidate.contactId !== null && (
        <Callout tone="neutral">
          This says that it is from your contact <bdi>{candidate.name}</bdi>, who wants to connect again.
        </Callout>
      )}
      <LookAlikeNotice candidate={candidate} />
    </>
  );
}

function Accept({ task, candidate }: Request): ReactNode {
  const ui = useUi();
  async function accept(values: Values): Promise<void> {
    const name = values.text('name');
    const { id } = await call('contacts.accept', {
      id: task.id,
      seen: seenOf({ task }),
      name: name === candidate.name ? undefined : name,
      screened: values.has('screened'),
    });
    await ui.refresh();
    ui.go('contacts', { section: id });
  }
  return (
    <FormDialog title="Accept this request?" action="Accept" onSubmit={accept}>
      <Asker candidate={candidate} />
      <NoPublicAddress>only callers who can reach this computer can write to you.</NoPublicAddress>
      <TextField name="name" label="Name" defaultValue={candidate.name} required autoFocus />
      <ScreenedField />
    </FormDialog>
  );
}

function Block({ address, block }: { address: string; block: () => void }): ReactNode {
  return (
    <FormDialog title="Block this address?" action="Block" danger confirms onSubmit={block}>
      <TheirAddress address={address} />
      <Muted>
        This request is declined, and so is any later one in its name, without your seeing it. Anyone could
        have given this address. You can lift the block in Contacts{whereIfDevice()}.
      </Muted>
    </FormDialog>
  );
}

export function Introduction({ row, file }: { row: Row; file: (rowChange: RowChange) => void }): ReactNode {
  const ui = useUi();
  const { task } = row;
  // Answering the request makes this fail, a moment before the task is drawn as finished.
  const { data: candidate } = useQuery({
    ...read('contacts.request', { id: task.id }),
    meta: { topics: ['contacts'], showsOwnError: true },
  });
  const address = candidate?.address;
  const block = (): void =>
    file({
      rows: [row],
      change: () =>
        call('contacts.decline', { id: task.id, seen: seenOf(row), block: true }).then(() => ({
          undo: null,
          count: 1,
        })),
      toastText: () => 'Declined and blocked',
    });
  useCommands({
    'introduction.accept': candidate && (() => ui.open(<Accept task={task} candidate={candidate} />)),
    'introduction.block':
      !!address && candidate.contactId === null && (() => ui.open(<Block address={address} block={block} />)),
  });
  if (!candidate) return null;
  return (
    <section className={styles.request} aria-label="Request to connect">
      <Stack>
        <Asker candidate={candidate} />
        <Muted>
          {address
            ? 'Anyone can claim an address. If you accept, Intray checks it with the inbox there, and only then can you both write.'
            : 'They have no public address, so nothing proves who they are. If you accept, they can write to you, and you can only answer.'}
        </Muted>
        {!may('contacts.accept') && <Muted>To accept it, use the computer that has your inbox.</Muted>}
        <Inline end>
          <CommandButton command="introduction.block" variant="quiet">
            Block
          </CommandButton>
          <CommandButton command="task.decline" showsKeys>
            Decline
          </CommandButton>
          <CommandButton command="introduction.accept" variant="primary" showsKeys>
            Accept
          </CommandButton>
        </Inline>
      </Stack>
    </section>
  );
}
