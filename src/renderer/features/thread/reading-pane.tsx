import { ArrowLeft, CircleAlert, Ellipsis } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { IntrayError } from '../../../shared/errors.ts';
import type { TaskDetail, TaskSummary } from '../../../contract/tasks.ts';
import { call } from '../../core/api.ts';
import type { CommandId } from '../../core/commands.ts';
import { statusLabelOf } from '../../core/task-words.ts';
import { isNarrow, isTouch, useIsPhone } from '../../core/viewport.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import type { Row } from '../../core/view.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { Bar, Spacer } from '../../ui/layout.tsx';
import { DropMenu, useCommandChoices } from '../../ui/picker.tsx';
import { Badge, Empty } from '../../ui/status.tsx';
import { Composer } from '../composer/composer.tsx';
import { DraftCard } from '../composer/draft-card.tsx';
import { decisionToMake } from '../decisions/in-thread.tsx';
import { OpenDecision } from '../decisions/open-decision.tsx';
import { TaskLabels } from '../labels/task-labels.tsx';
import { rowOf } from '../list/use-rows.ts';
import type { RowChange } from '../list/use-selection.ts';
import { ApprovalBar } from './approval-bar.tsx';
import styles from './thread.module.css';
import { Thread } from './thread.tsx';
import { isLocal } from '../../../contract/is-local.ts';

/** How long a task must be open to count as read, so that skipping past it leaves it unread. */
const READ_AFTER_MS = 400;

const MORE: CommandId[] = [
  'task.declineWithReason',
  'task.label',
  'task.priority',
  'task.remind',
  'task.toggleUnread',
  'task.quarantine',
  'task.trust',
  'task.block',
  'task.joinContact',
  'task.cancel',
  'task.makeRule',
  'task.raw',
  'task.copyId',
  'task.export',
  'task.delete',
];

/** The owner did not ask to mark the task, so its deletion meanwhile is no error of theirs. */
function unlessGone(error: unknown): void {
  if (!(error instanceof IntrayError && error.code === 'not_found')) throw error;
}

function useMarkRead(task: TaskSummary | undefined): void {
  const ui = useUi();
  const { picked } = useView();
  const id = picked && task?.unread ? task.id : null;
  useEffect(() => {
    if (id === null) return undefined;
    function mark(): void {
      if (window.intray.device?.isOutOfReach()) return;
      // The pane has no size while a narrow window shows the list instead.
      if (document.hasFocus() && document.getElementById('thread')?.checkVisibility())
        ui.act(() => call('tasks.mark', { ids: [id!], unread: false }).catch(unlessGone));
    }
    const timer = setTimeout(() => {
      mark();
      window.addEventListener('focusin', mark);
    }, READ_AFTER_MS);
    return () => {
      clearTimeout(timer);
      window.removeEventListener('focusin', mark);
    };
  }, [ui, id]);
}

function MoreMenu({ first }: { first: CommandId[] }): ReactNode {
  // With no keys, the palette is the way to every command that has no button.
  const last: CommandId[] = isTouch() ? ['app.palette'] : [];
  return (
    <DropMenu choices={useCommandChoices([...first, ...MORE, ...last])}>
      <Button variant="quiet" icon={Ellipsis} aria-label="More actions" />
    </DropMenu>
  );
}

interface ReadingPaneProps {
  row: Row | undefined;
  thread: TaskDetail[] | undefined;
  error: Error | null;
  /** Given when the thread may have earlier tasks. */
  showEarlier: (() => void) | undefined;
  file: (rowChange: RowChange) => void;
}

function Unavailable({ reason }: { reason: string }): ReactNode {
  const ui = useUi();
  return (
    <Empty icon={CircleAlert} title="This task cannot be shown" advice={reason}>
      <Button onPress={() => ui.show({ taskId: null, reading: false })}>Back to the list</Button>
    </Empty>
  );
}

function OpenTask({
  row,
  thread,
  showEarlier,
  file,
}: Omit<ReadingPaneProps, 'error'> & { row: Row }): ReactNode {
  const ui = useUi();
  const { task } = row;
  const isRequest = task.bucket === 'requests' && !task.sending;
  const detail = thread?.find(({ id }) => id === task.id);
  const tools: CommandId[] = [
    ...(!isRequest && !decisionToMake(detail) ? (['task.acknowledge'] as const) : []),
    ...(!isRequest && !isLocal(task) ? (['task.archive'] as const) : []),
    'task.snooze',
  ];
  // A phone shows no tooltips and has no keys, so there the menu names every action.
  const isPhone = useIsPhone();
  return (
    <>
      <Bar>
        <Button
          className={styles.back}
          variant="quiet"
          icon={ArrowLeft}
          aria-label="Back to the list"
          onPress={() => ui.commands.run('list.back')}
        />
        <h2
          className={styles.subject}
          aria-level={isNarrow() ? 1 : undefined}
          dir="auto"
          title={task.subject}
        >
          {task.subject}
        </h2>
        {!(isPhone && task.bucket === 'waiting' && !task.sending) && <Badge {...statusLabelOf(task)} />}
        {isLocal(task) && <Badge label="Local" tone="neutral" />}
        <Spacer />
        <div className={styles.tools}>
          {!isPhone && tools.map((command) => <CommandButton key={command} command={command} />)}
          <MoreMenu first={isPhone ? [...tools, 'task.decline'] : []} />
        </div>
      </Bar>
      <TaskLabels task={task} />
      <Thread
        key={`thread ${task.id}`}
        taskId={task.id}
        tasks={thread}
        hit={row.hit}
        showEarlier={showEarlier}
      >
        <OpenDecision row={row} detail={detail} file={file} />
        <DraftCard row={row} detail={detail} file={file} />
      </Thread>
      <ApprovalBar row={row} file={file} />
    </>
  );
}

export function ReadingPane({ row, error, ...props }: ReadingPaneProps): ReactNode {
  const { taskId } = useView();
  useMarkRead(row?.task);
  const isDeleted = error instanceof IntrayError && error.code === 'task_not_found';
  // The composer outlasts its task, since the owner may be typing in it.
  const lastRead = props.thread?.find(({ id }) => id === taskId);
  const written = row ?? (lastRead && rowOf(lastRead));
  return (
    <>
      {error && <Unavailable reason={isDeleted ? 'It has been deleted.' : error.message} />}
      {row && <OpenTask row={row} {...props} />}
      {written && !isLocal(written.task) && (
        <Composer
          key={written.task.id}
          row={written}
          thread={props.thread}
          isDeleted={isDeleted}
          file={props.file}
        />
      )}
    </>
  );
}
