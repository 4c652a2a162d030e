import { useQuery } from '@tanstack/react-query';
import { Bot, CircleDot, Inbox } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Entry, TaskDetail } from '../../../contract/tasks.ts';
import type { TaskState } from '../../../a2a/model/a2a-types.ts';
import { read, useApi, useDefaultAgent } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { isOutgoing, nameOf, STATES } from '../../core/task-words.ts';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import { Avatar, SenderAvatar } from '../../ui/avatar.tsx';
import { classes } from '../../ui/classes.ts';
import { useCards } from '../decisions/in-thread.tsx';
import styles from './entry.module.css';
import { Findings, MarkedBody } from './findings.tsx';
import { KeepAsNote } from './keep-as-note.tsx';
import { PartView } from './parts.tsx';
import { StatusLine } from './status-line.tsx';

/** The verb shown after the author's name, for each state that a message can move a task to. */
const VERBS: Partial<Record<TaskState, string>> = {
  completed: 'replied',
  'input-required': 'asked',
  'auth-required': 'asked for a sign-in',
  working: 'sent an update',
  rejected: 'declined',
  failed: 'failed',
  canceled: 'canceled',
};

/** A short first line that stands alone is set as the task's title. */
const LONGEST_TITLE = 100;

/** Stands for a message that is not loaded. It is tall, so that few large messages are fetched at once. */
export const LEFT_OUT_HEIGHT = 600;

function Moment({ at }: { at: number }): ReactNode {
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={date.toString()}>
      {formatMoment(at)}
    </time>
  );
}

export function OwnerAvatar(): ReactNode {
  return <Avatar name={useApi('status.get', {})?.handle ?? ''} />;
}

function writerOf(task: TaskDetail, { from, author }: Entry): { name: string; avatar: ReactNode } {
  if (from === 'them') return { name: nameOf(task.contact), avatar: <SenderAvatar sender={task.contact} /> };
  if (author === 'owner' || author === null) return { name: 'You', avatar: <OwnerAvatar /> };
  if (author === 'intray') return { name: 'Intray', avatar: <Avatar name="" icon={Inbox} /> };
  return { name: author, avatar: <Avatar name="" icon={Bot} /> };
}

/** A message that was left out of the thread is fetched while it is near the view, and forgotten afterwards. */
function useWhole(task: TaskDetail, listed: Entry): Entry | undefined {
  const { data } = useQuery({
    ...read('tasks.entry', { id: task.id, entry: listed.id }),
    // A message that new ones push out of the thread's result stays on screen.
    initialData: listed.isLeftOut ? undefined : listed,
    gcTime: 0,
  });
  return listed.isLeftOut ? data && { ...data, approvedBy: listed.approvedBy } : listed;
}

export const EntryView = memo(function EntryView({
  task,
  entry: listed,
}: {
  task: TaskDetail;
  entry: Entry;
}): ReactNode {
  const defaultAgent = useDefaultAgent();
  const entry = useWhole(task, listed);
  const decided = useCards(task, entry);
  if (!entry) return <div style={{ height: LEFT_OUT_HEIGHT }} aria-busy />;
  if (entry.from === 'note' || entry.parts.length === 0)
    return (
      <StatusLine icon={CircleDot}>
        <bdi>{entry.body.replace(/\.$/, '') || (entry.state && STATES[entry.state].label)}</bdi>{' '}
        <Moment at={entry.at} />
      </StatusLine>
    );

  const { name, avatar } = writerOf(task, entry);
  const isFirst = listed === task.entries[0];
  const answers = (entry.from === 'us') !== isOutgoing(task);
  const asides = [
    decided.isAnswer ? 'decided' : answers && entry.state && VERBS[entry.state],
    entry.approvedBy && 'approved by you',
    isFirst && task.local && task.contact.address && `in ${revealHidden(task.contact.address)}`,
    entry.from === 'them' && isFirst && task.agent !== defaultAgent && `to ${task.agent}`,
    entry.claimedAgentId && `says it is ${revealHidden(entry.claimedAgentId)} (not verified)`,
  ];
  // Findings are offsets into the plain-text body, so that is shown instead of the text parts.
  const isMarked = entry.findings.some((finding) => finding.fileName === undefined);
  const isTitled =
    isFirst && entry.body.startsWith(`${task.subject}\n\n`) && task.subject.length <= LONGEST_TITLE;
  const parts = decided.parts.filter((part) => !isMarked || !('text' in part));
  return (
    <article className={styles.entry} aria-label={`Message from ${name}`}>
      {avatar}
      <div className={classes(styles.content, isTitled && styles.titled)}>
        <header>
          <bdi className={styles.writer}>{name}</bdi>
          <span className={styles.aside}>{asides.filter(Boolean).join(' · ')}</span>
          <KeepAsNote task={task} entry={entry} />
          <Moment at={entry.at} />
        </header>
        {entry.findings.length > 0 && <Findings task={task} findings={entry.findings} />}
        {isMarked && <MarkedBody body={entry.body} findings={entry.findings} />}
        {parts.map((part, index) => (
          <PartView
            key={index}
            taskId={task.id}
            part={part}
            isQuarantined={task.flagged || task.bucket === 'requests'}
          />
        ))}
        {decided.cards}
      </div>
    </article>
  );
});
