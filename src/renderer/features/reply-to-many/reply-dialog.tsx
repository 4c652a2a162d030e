import { MessageSquareText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { LeftOut } from '../../../contract/reply-to-many.ts';
import type { Seen } from '../../../contract/tasks.ts';
import { IntrayError } from '../../../shared/errors.ts';
import { LEFT_OUT_REASONS } from '../../../shared/left-out.ts';
import { read, useApi } from '../../core/api.ts';
import { counted } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextArea } from '../../ui/form.tsx';
import { DropMenu } from '../../ui/picker.tsx';
import styles from './reply-dialog.module.css';

function LeftOutList({ leftOut }: { leftOut: LeftOut[] }): ReactNode {
  return (
    <section className={styles.leftOut} aria-live="polite">
      <h3>{counted(leftOut.length, 'task')} will be left out</h3>
      <ul tabIndex={0} aria-label="Left out">
        {leftOut.map(({ id, subject, reason }) => (
          <li key={id}>
            <bdi>{subject || 'A task'}</bdi>
            <span>{LEFT_OUT_REASONS[reason]}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

const SENDERS_NAMED = 3;

function replyLabel(senders: string[]): string {
  const names = [...new Set(senders)];
  const others = names.length - SENDERS_NAMED;
  const shown = [...names.slice(0, SENDERS_NAMED), ...(others > 0 ? [counted(others, 'other')] : [])];
  return names.length === 0 ? 'Reply' : `To ${new Intl.ListFormat('en-GB').format(shown)}`;
}

interface ReplyDialogProps {
  tasks: { ids: string[]; seen: Seen };
  firstText: string;
  onText: (text: string) => void;
  /** `ids` leaves out what the dialog has shown as left out. */
  send: (ids: string[], text: string) => void;
}

/** The tasks are checked again whenever one changes, so the owner sees before sending which will get no reply. */
export function ReplyDialog({ tasks, firstText, onText, send }: ReplyDialogProps): ReactNode {
  const ui = useUi();
  const [text, setText] = useState(firstText);
  const { tasks: reached = [], leftOut = [] } = useApi('tasks.previewReplyToMany', tasks) ?? {};
  const savedReplies = useApi('savedReplies.list', {}) ?? [];

  function write(next: string): void {
    setText(next);
    onText(next);
  }

  async function submit(): Promise<void> {
    if (text.trim() === '') throw new IntrayError('invalid_params', 'Write the reply.', { field: 'text' });
    const ids = (await ui.queries.ensureQueryData(read('tasks.previewReplyToMany', tasks))).tasks.map(
      ({ id }) => id,
    );
    if (ids.length === 0) throw new IntrayError('conflict', 'None of these tasks can take this reply.');
    send(ids, text);
  }

  return (
    <FormDialog
      title={`Reply to ${counted(tasks.ids.length - leftOut.length, 'task')}`}
      action="Send"
      onSubmit={submit}
    >
      <TextArea
        name="text"
        label={replyLabel(reached.map(({ sender }) => sender))}
        hint="Each sender gets it separately, and it finishes their task."
        value={text}
        onChange={({ target }) => write(target.value)}
        autoFocus
      />
      {savedReplies.length > 0 && (
        <div>
          <DropMenu
            placement="top start"
            choices={savedReplies.map((reply) => ({
              id: reply.id,
              label: reply.name,
              icon: MessageSquareText,
              run: () => write(text.trim() ? `${text}\n\n${reply.text}` : reply.text),
            }))}
          >
            <Button icon={MessageSquareText}>Saved replies</Button>
          </DropMenu>
        </div>
      )}
      {leftOut.length > 0 && <LeftOutList leftOut={leftOut} />}
    </FormDialog>
  );
}
