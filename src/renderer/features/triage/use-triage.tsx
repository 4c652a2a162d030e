import { LIMITS } from '../../../shared/limits.ts';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { isTerminal } from '../../../a2a/model/a2a-types.ts';
import { call } from '../../core/api.ts';
import { counted, formatMoment, isOutbound } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import type { RowChange } from '../list/use-selection.ts';
import { BlockSender, DeclineWithReason, DeleteTasks, TrustSender, TaskJson } from './dialogs.tsx';
import { SnoozePicker } from './snooze-picker.tsx';

const ARCHIVE_REASON = 'the owner archived it without a reply.';

const isOpen = (task: TaskSummary): boolean => !isTerminal(task.state) && !isOutbound(task) && !task.sending;
const isRequest = (task: TaskSummary): boolean => task.bucket === 'requests';
const idsOf = (rows: Row[]): string[] => rows.flatMap((row) => row.ids).slice(0, LIMITS.bulkTasks);

/** "Archived", or "Archived 12 tasks". */
const did = (verb: string, count: number): string =>
  count === 1 ? verb : `${verb} ${counted(count, 'task')}`;
const told = (verb: string) => (count: number) =>
  `${did(verb, count)}. The ${count === 1 ? 'sender' : 'senders'} will be told`;

/** The commands that act on the ticked rows, or else on the open task. Each takes the rows that it applies to. */
export function useTriage(targets: Row[], file: (rowChange: RowChange) => void): void {
  const ui = useUi();
  const where = (test: (task: TaskSummary) => boolean): Row[] => targets.filter(({ task }) => test(task));
  const open = where(isOpen);
  const inInbox = where((task) => isOpen(task) && !isRequest(task));
  const awaitingApproval = where((task) => isOpen(task) && (isRequest(task) || task.flagged));
  const task = targets.length === 1 ? targets[0]!.task : undefined;

  const decline = (verb: string, reason: string): void =>
    file({
      rows: open,
      change: () => call('tasks.decline', { ids: idsOf(open), reason, undoable: true }),
      toastText: told(verb),
    });

  const snooze = (until: number | null): void =>
    file({
      rows: inInbox,
      stays: until !== null && ui.view.get().route === 'snoozed',
      change: () => call('tasks.snooze', { ids: idsOf(inInbox), until }),
      toastText: (count) =>
        until === null ? did('Woke', count) : `${did('Snoozed', count)} until ${formatMoment(until)}`,
    });

  function approve(): void {
    const releases = !awaitingApproval.some((row) => isRequest(row.task));
    file({
      rows: awaitingApproval,
      stays: releases,
      change: () => call('requests.approve', { ids: idsOf(awaitingApproval) }),
      toastText: (count) =>
        releases ? `${did('Released', count)} to your local agents` : did('Approved', count),
    });
  }

  function toggleUnread(): void {
    const unread = !targets.some((row) => row.task.unread);
    file({
      rows: targets,
      stays: true,
      change: () => call('tasks.mark', { ids: idsOf(targets), unread }),
      toastText: (count) => `${did('Marked', count)} as ${unread ? 'unread' : 'read'}`,
    });
    ui.show({ picked: false });
  }

  function remove(): void {
    file({
      rows: targets,
      change: () => call('tasks.delete', { ids: idsOf(targets) }),
      toastText: (count) => did('Deleted', count),
    });
    if (idsOf(targets).includes(ui.view.get().taskId ?? '')) ui.show({ taskId: null });
  }

  async function exportThread({ id, subject }: TaskSummary): Promise<void> {
    const { markdown } = await call('export.thread', { id });
    const path = await call('desktop.saveText', { name: `${subject.slice(0, 80)}.md`, text: markdown });
    if (path) ui.say(`Saved to ${path}`);
  }

  const isAnonymous = task?.contact.kind === 'anonymous';
  const isCaller = task?.contact.kind === 'caller';
  useCommands({
    'task.approve': awaitingApproval.length > 0 && approve,
    'task.decline': open.length > 0 && (() => decline('Declined', '')),
    'task.declineWithReason':
      open.length > 0 &&
      (() =>
        ui.open(
          <DeclineWithReason count={idsOf(open).length} decline={(reason) => decline('Declined', reason)} />,
        )),
    'task.archive': open.length > 0 && (() => decline('Archived', ARCHIVE_REASON)),
    'task.snooze':
      inInbox.length > 0 &&
      (() =>
        ui.open(
          <SnoozePicker canWake={inInbox.some((row) => row.task.bucket === 'snoozed')} snooze={snooze} />,
        )),
    'task.toggleUnread': targets.length > 0 && toggleUnread,
    'task.quarantine':
      inInbox.length > 0 &&
      (() =>
        file({
          rows: inInbox,
          change: () => call('requests.quarantine', { ids: idsOf(inInbox) }),
          toastText: (count) => `${did('Moved', count)} to Requests`,
        })),
    'task.trust':
      (isAnonymous || (isCaller && isRequest(task))) && (() => ui.open(<TrustSender task={task} />)),
    'task.block': isCaller && (() => ui.open(<BlockSender sender={task.contact} />)),
    'task.cancel':
      task &&
      isOutbound(task) &&
      !isTerminal(task.state) &&
      (() => ui.act(() => call('outbound.cancel', { id: task.id }), 'Canceled')),
    'task.raw': task && (() => ui.open(<TaskJson id={task.id} />)),
    'task.copyId': task && (() => ui.copy(task.id, 'Task id')),
    'task.export': task && (() => void ui.attempt(() => exportThread(task))),
    'task.delete':
      targets.length > 0 &&
      (() =>
        ui.open(<DeleteTasks count={idsOf(targets).length} anyOpen={open.length > 0} remove={remove} />)),
  });
}
