import { Check, Paperclip } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { BLANK, isBlank } from '../../../contract/merge-writing.ts';
import type { SearchHit } from '../../../contract/search.ts';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { formatBrief } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useAtom } from '../../core/atom.ts';
import { isOutgoing, nameOf, type StatusLabel, statusLabelOf } from '../../core/task-words.ts';
import { isNarrow } from '../../core/viewport.ts';
import type { ListRoute, Row } from '../../core/view.ts';
import { SenderAvatar } from '../../ui/avatar.tsx';
import { classes } from '../../ui/classes.ts';
import { ScreenReaderOnly } from '../../ui/layout.tsx';
import { Marked } from '../../ui/marked.tsx';
import { Badge } from '../../ui/status.tsx';
import { Countdown } from '../decisions/countdown.tsx';
import { PriorityMark, RowLabels } from '../labels/marks.tsx';
import styles from './task-list.module.css';
import { isLocal } from '../../../contract/is-local.ts';

/** The state that each folder implies, which its rows do not show. */
const USUAL: Partial<Record<ListRoute, string>> = {
  waiting: 'Waiting for you',

  requests: 'Request',
  asked: 'Waiting for them',
  done: 'Answered',
};

function badgesOf({ task, ids }: Row, route: ListRoute): StatusLabel[] {
  const standing = statusLabelOf(task);
  const badges: (StatusLabel | false)[] = [
    ids.length > 1 && { label: `${ids.length.toLocaleString()} identical`, tone: 'neutral' },
    isLocal(task) && { label: 'Local', tone: 'neutral' },
    task.flagged &&
      (task.hasFindings ? { label: 'Flagged', tone: 'bad' } : { label: 'Not released', tone: 'neutral' }),
    task.hasDraft && route !== 'drafts' && { label: 'Draft', tone: 'accent' },
    !task.hasDraft && standing.label !== USUAL[route] && standing,
  ];
  return badges.filter((badge) => badge !== false);
}

/** The preview without the subject (often its first line) or trailing JSON. */
function gistOf({ subject, preview }: TaskSummary): string {
  if (subject.startsWith(preview)) return '';
  const rest = preview.startsWith(subject) ? preview.slice(subject.length) : preview;
  return rest.replace(/(?<=\S) \[?\{".*/, '').trim();
}

const LEAD_CHARACTERS = 14;
/** About how much of a subject a row shows. */
const SUBJECT_CHARACTERS = 30;

/** A short message is its own subject, which then shows the match and is not repeated. */
const isShownBySubject = ({ text, marks }: SearchHit['passage'], subject: string): boolean =>
  text === subject && (marks[0]?.[1] ?? 0) <= SUBJECT_CHARACTERS;

/** Starts just before the first match, which would otherwise fall off the end of a narrow row. */
function Passage({ text, marks }: SearchHit['passage']): ReactNode {
  const first = marks[0]?.[0] ?? 0;
  if (first <= LEAD_CHARACTERS) return <Marked text={text} marks={marks} />;
  const lead = text.slice(first - LEAD_CHARACTERS, first).replace(/^\S*\s|^[\uDC00-\uDFFF]/, '');
  const shift = first - lead.length - 1;
  return (
    <Marked
      text={`…${lead}${text.slice(first)}`}
      marks={marks.map(([start, end]) => [start - shift, end - shift])}
    />
  );
}

interface TaskRowProps {
  row: Row;
  route: ListRoute;
  top: number;
  position: number;
  total: number;
  isCurrent: boolean;
  isChecked: boolean;
  namesAgent: boolean;
}

export const TaskRow = memo(function TaskRow(props: TaskRowProps): ReactNode {
  const { row, route, top, position, total, isCurrent, isChecked, namesAgent } = props;
  const { task, hit } = row;
  const ui = useUi();
  const hasWords = useAtom(ui.unsent.all, (all) => !isBlank(all.get(task.id) ?? BLANK));
  useAtom(ui.today);
  const markedSubject = hit && isShownBySubject(hit.passage, task.subject) && <Marked {...hit.passage} />;
  const gist = hit ? <Passage {...hit.passage} /> : gistOf(task);
  return (
    <div
      id={`row-${row.id}`}
      className={classes(styles.row, task.unread && styles.unread, isChecked && styles.checked)}
      style={{ translate: `0 ${top}px` }}
      role="option"
      aria-selected={isCurrent}
      aria-posinset={position}
      aria-setsize={total}
    >
      {(isChecked || task.unread) && (
        <ScreenReaderOnly>{`${isChecked ? 'Ticked. ' : ''}${task.unread ? 'Unread. ' : ''}`}</ScreenReaderOnly>
      )}
      <span className={styles.tick}>
        <SenderAvatar sender={task.contact} />
        <span className={styles.box}>
          <Check />
        </span>
      </span>
      <div className={styles.lines}>
        <div>
          <bdi className={styles.name}>
            {isOutgoing(task) ? `To ${task.contact.name}` : nameOf(task.contact)}
          </bdi>
          {namesAgent && (
            <span className={styles.agent}>
              {isOutgoing(task) ? 'from' : 'to'} {task.agent}
            </span>
          )}
          <span className={styles.when}>
            <PriorityMark priority={task.priority} />
            {task.hasFiles && <Paperclip role="img" aria-label="Has files" />}
            <time>{formatBrief(task.updatedAt)}</time>
          </span>
        </div>
        {gist && (
          <div>
            <bdi className={styles.subject}>{markedSubject || task.subject}</bdi>
            {!markedSubject && <RowLabels labels={task.labels} />}
          </div>
        )}
        <div className={classes(!gist && styles.twoHigh)}>
          {gist ? (
            <bdi className={styles.preview}>{!markedSubject && gist}</bdi>
          ) : (
            <bdi className={styles.subject}>{task.subject}</bdi>
          )}
          <span className={styles.badges}>
            {(!gist || markedSubject) && <RowLabels labels={task.labels} />}
            {task.deadline !== undefined && !task.sending && <Countdown deadline={task.deadline} />}
            {hasWords && (!isCurrent || isNarrow()) && <Badge tone="warn" label="Not sent" />}
            {badgesOf(row, route).map((badge) => (
              <Badge key={badge.label} {...badge} />
            ))}
          </span>
        </div>
      </div>
    </div>
  );
});
