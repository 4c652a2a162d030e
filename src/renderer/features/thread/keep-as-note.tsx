import { type ReactNode, useState } from 'react';
import type { Entry, TaskDetail } from '../../../contract/tasks.ts';
import { NOTES_WARNING } from '../../../shared/owner-text.ts';
import { call, useApi } from '../../core/api.ts';
import { may } from '../../core/device.ts';
import { useUi } from '../../core/ui-controller.ts';
import styles from './keep-as-note.module.css';

function KeepButton({ task, entry }: { task: TaskDetail; entry: Entry }): ReactNode {
  const ui = useUi();
  const [isKept, setKept] = useState(false);
  if (!useApi('responders.list', {})?.some(({ agent }) => agent === task.agent)) return null;
  const reply = { id: task.id, entry: entry.id };
  const toggle = (): void =>
    ui.act(
      () => call(isKept ? 'notes.forget' : 'notes.keep', reply).then(() => setKept(!isKept)),
      isKept ? 'Note removed' : `Kept. ${NOTES_WARNING}`,
    );
  return (
    <button type="button" className={styles.keep} title={NOTES_WARNING} onClick={toggle}>
      {isKept ? 'Remove the note' : 'Keep as a note'}
    </button>
  );
}

/** Offered on the text of a sent answer, where the agent has a responder to read it. */
export function KeepAsNote({ task, entry }: { task: TaskDetail; entry: Entry }): ReactNode {
  const isAnswer = entry.from === 'us' && entry.author !== 'intray' && task.direction === 'incoming';
  return (
    may('notes.keep') &&
    isAnswer &&
    entry.parts.some((part) => 'text' in part) && <KeepButton task={task} entry={entry} />
  );
}
