import { Repeat } from 'lucide-react';
import type { ReactNode } from 'react';
import { TURN_LIMITS } from '../../../contract/conversations.ts';
import type { TaskDetail } from '../../../contract/tasks.ts';
import { call } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import { StatusLine } from './status-line.tsx';

/** Approves a local agent's message together with a number of further ones. */
export function AllowTurns({ send }: { send: (turns: number) => unknown }): ReactNode {
  return (
    <FormDialog
      title="Send, and allow more turns"
      action="Send"
      onSubmit={(values) => send(values.number('turns') ?? 0)}
    >
      <TextField
        name="turns"
        label="Further messages"
        hint="Local agents may send this many in this thread without your review. You can stop them at any time."
        type="number"
        min={1}
        max={TURN_LIMITS.allowance}
        defaultValue={3}
        required
        autoFocus
      />
    </FormDialog>
  );
}

export function Allowance({ task: { id, allowance } }: { task: TaskDetail }): ReactNode {
  const ui = useUi();
  if (!allowance) return null;
  const stop = (): void =>
    ui.act(() => call('conversations.allow', { id, turns: 0 }), 'The next message waits for your review');
  return (
    <StatusLine icon={Repeat}>
      Local agents may send {allowance} more {allowance === 1 ? 'message' : 'messages'} here without your
      review{' '}
      <button type="button" onClick={stop}>
        Stop
      </button>
    </StatusLine>
  );
}
