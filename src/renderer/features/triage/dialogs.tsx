import type { ReactNode } from 'react';
import type { Sender, TaskSummary } from '../../../contract/tasks.ts';
import { isTerminal } from '../../../a2a/model/a2a-types.ts';
import { call, useApi } from '../../core/api.ts';
import { whereIfDevice } from '../../core/device.ts';
import { counted } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Code } from '../../ui/code.tsx';
import { Dialog, FormDialog } from '../../ui/dialog.tsx';
import { Checkbox, TextArea, TextField } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';
import { useTrust } from '../contacts/use-trust.ts';
import { NewKeyDialog } from '../contacts/new-key.tsx';

const these = (count: number): string => (count === 1 ? 'this task' : counted(count, 'task'));

export function DeclineWithReason({
  count,
  reason,
  decline,
}: {
  count: number;
  reason: string;
  decline: (reason: string) => void;
}): ReactNode {
  return (
    <FormDialog
      title={`Decline ${these(count)}`}
      action="Decline"
      onSubmit={(values) => decline(values.text('reason'))}
    >
      <TextArea name="reason" label="Reason" hint="The sender sees it." defaultValue={reason} autoFocus />
    </FormDialog>
  );
}

export function DeleteTasks({
  count,
  anyOpen,
  anySending,
  remove,
}: {
  count: number;
  anyOpen: boolean;
  anySending: boolean;
  remove: () => void;
}): ReactNode {
  return (
    <FormDialog title={`Delete ${these(count)}?`} action="Delete" danger confirms onSubmit={remove}>
      <Muted>
        Messages and files are erased, and this cannot be undone.
        {anyOpen && ' A sender who is still waiting is told that no reply is coming.'}
        {anySending &&
          ' A reply or decline that you have just given is sent first, and kept a week for its sender.'}
      </Muted>
    </FormDialog>
  );
}

export function TrustSender({ task }: { task: TaskSummary }): ReactNode {
  const ui = useUi();
  const { id, contact } = task;
  const isBlocked = useTrust(contact) === 'blocked';
  if (contact.kind !== 'anonymous')
    return (
      <FormDialog
        title={`${isBlocked ? 'Unblock and trust' : 'Trust'} ${contact.name}?`}
        action={isBlocked ? 'Unblock and trust' : 'Trust'}
        confirms
        done={`${contact.name} is trusted`}
        onSubmit={() => call('contacts.trustSender', { id, unblock: isBlocked })}
      >
        <Muted>
          {isBlocked && 'You have blocked them. This lifts the block, and their keys work again. '}
          Their new tasks go straight to your inbox, where local agents can read them. This one still waits
          for your approval.
        </Muted>
      </FormDialog>
    );
  return (
    <FormDialog
      title="Make this sender a contact"
      action="Make a key"
      onSubmit={async (values) => {
        const made = await call('contacts.trustSender', {
          id,
          name: values.text('name'),
          offer: values.has('offer'),
        });
        if (!made) ui.say('This sender was already a contact, so no key was made');
        else if (values.has('offer'))
          ui.say(`${made.name} is a contact, and gets the key with this task’s status`);
        else ui.open(<NewKeyDialog made={made} />);
      }}
    >
      <Muted>They get a key of their own. Tasks sent with it go straight to your inbox.</Muted>
      <TextField name="name" label="Name" defaultValue={contact.statedName} required autoFocus />
      {!isTerminal(task.state) && (
        <Checkbox
          name="offer"
          label="Send them the key in this task"
          hint="Whoever holds the task’s id can read it."
          defaultChecked
        />
      )}
    </FormDialog>
  );
}

export function BlockSender({ sender }: { sender: Sender }): ReactNode {
  return (
    <FormDialog
      title={`Block ${sender.name}?`}
      action="Block"
      danger
      confirms
      done={`${sender.name} is blocked`}
      onSubmit={() => call('contacts.set', { id: sender.id, trust: 'blocked' })}
    >
      <Muted>Their keys stop working until you unblock them in Contacts{whereIfDevice()}.</Muted>
    </FormDialog>
  );
}

export function TaskJson({ id }: { id: string }): ReactNode {
  const task = useApi('tasks.callerView', { id });
  return (
    <Dialog title="Wire JSON" wide>
      <Muted>
        The task as an A2A client sees it, without the files’ bytes or a large task’s earlier messages.
      </Muted>
      {task && <Code what="JSON" text={JSON.stringify(task, null, 2)} tall />}
    </Dialog>
  );
}
