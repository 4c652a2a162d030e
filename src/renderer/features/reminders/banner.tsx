import { BellRing } from 'lucide-react';
import type { ReactNode } from 'react';
import { call, useApi } from '../../core/api.ts';
import { counted } from '../../core/format.ts';
import { nameOf } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Callout } from '../../ui/status.tsx';

/** A task with no answer is not in the Inbox, and its notification may have been missed. */
export function RemindersBanner(): ReactNode {
  const ui = useUi();
  const due = useApi('reminders.list', { dueOnly: true }) ?? [];
  const [first] = due;
  if (!first) return null;
  const dismiss = (): void => ui.act(() => call('reminders.set', { ids: due.map(({ id }) => id), at: null }));
  return (
    <Callout
      tone="accent"
      icon={BellRing}
      actions={
        <>
          <Button onPress={() => ui.openTask(first.id)}>Open</Button>
          <Button onPress={dismiss}>{due.length > 1 ? 'Dismiss all' : 'Dismiss'}</Button>
        </>
      }
    >
      No answer from <bdi>{nameOf(first.contact)}</bdi> to “<bdi>{first.subject}</bdi>”
      {due.length > 1 && ` and ${counted(due.length - 1, 'other task')}`}
    </Callout>
  );
}
