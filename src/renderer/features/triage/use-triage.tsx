import { useRef } from 'react';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { isTerminal } from '../../../a2a/model/a2a-types.ts';
import { call } from '../../core/api.ts';
import { counted, formatMoment } from '../../core/format.ts';
import { tasksOf } from '../../core/seen.ts';
import { isOutgoing } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import type { RowChange } from '../list/use-selection.ts';
import { BlockSender, DeclineWithReason, DeleteTasks, TrustSender, TaskJson } from './dialogs.tsx';
import { useJoinContact } from '../contacts/join-address.tsx';
import { useTrust } from '../contacts/use-trust.ts';
import { useLabelling } from '../labels/use-labelling.tsx';
import { SnoozePicker } from './snooze-picker.tsx';
import { isLocal } from '../../../contract/is-local.ts';
import { useRemind } from '../reminders/use-remind.tsx';
import { useReplyToMany } from '../reply-to-many/use-reply-to-many.tsx';

const ARCHIVE_REASON = 'the owner archived it without a reply.';

const isOpen = (task: TaskSummary): boolean => !isTerminal(task.state) && !isOutgoing(task) && !task.sending;
const isRequest = (task: TaskSummary): boolean => task.bucket === 'requests';
const idsOf = (rows: Row[]): string[] => tasksOf(rows).ids;

/** "Archived", or "Archived 12 tasks". */
const did = (verb: string, count: number): string =>
  count === 1 ? verb : `${verb} ${counted(count, 'task')}`;
const told = (verb: string) => (count: number) =>
  `${did(verb, count)}. The ${count === 1 ? 'sender' : 'senders'} will be told`;

/** The commands that act on the ticked rows, or else on the open task. Each takes the rows that it applies to. */
export function useTriage(chosen: Row[], file: (rowChange: RowChange) => void): void {
  const ui = useUi();
  // The service leaves a local request out of any action on several tasks.
  const targets = chosen.length > 1 ? chosen.filter(({ task }) => !isLocal(task)) : chosen;
  const where = (test: (task: TaskSummary) => boolean): Row[] => targets.filter(({ task }) => test(task));
  const open = where(isOpen);
  const inInbox = where((task) => isOpen(task) && !isRequest(task));
  const movable = inInbox.filter((row) => !isLocal(row.task));
  const awaitingApproval = where(
    (task) => isOpen(task) && !task.introduction && (isRequest(task) || task.flagged),
  );
  const task = chosen.length === 1 ? chosen[0]!.task : undefined;

  useLabelling(targets, file);

  /** A reason that was written for a decline that failed, which the dialog offers again for the same task. */
  const unsent = useRef({ id: '', reason: '' });

  const decline = (verb: string, reason: string): void =>
    file({
      rows: open,
      change: () =>
        call('tasks.decline', { ...tasksOf(open), reason, undoable: true }).catch((error: unknown) => {
          if (reason !== ARCHIVE_REASON) unsent.current = { id: open[0]!.id, reason };
          throw error;
        }),
      toastText: told(verb),
    });

  const snooze = (until: number | null): void =>
    file({
      rows: movable,
      stays: until !== null && ui.view.get().route === 'snoozed',
      change: () => call('tasks.snooze', { ...tasksOf(movable), until }),
      toastText: (count) =>
        until === null ? did('Woke', count) : `${did('Snoozed', count)} until ${formatMoment(until)}`,
    });

  function approve(): void {
    // What screening found is shown only in an open task, so ticking a row does not release it.
    const rows = awaitingApproval.filter(
      (row) => !row.task.flagged || row.ids.includes(ui.view.get().taskId ?? ''),
    );
    const left = idsOf(awaitingApproval).length - idsOf(rows).length;
    const advice = `Open ${left === 1 ? 'the flagged task' : 'each flagged task'} to approve it`;
    if (rows.length === 0) return ui.say(advice);
    const releases = !rows.some((row) => isRequest(row.task));
    file({
      rows,
      stays: releases,
      change: () => call('requests.approve', tasksOf(rows)),
      toastText: (count) =>
        (releases ? `${did('Released', count)} to your local agents` : did('Approved', count)) +
        (left > 0 ? `. ${advice}` : ''),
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
      deletes: true,
      change: () => call('tasks.delete', tasksOf(targets)),
      toastText: (count) => did('Deleted', count),
    });
  }

  async function exportThread({ id, subject }: TaskSummary): Promise<void> {
    const path = await call('desktop.saveThread', { id, name: `${subject.slice(0, 80)}.md` });
    if (path) ui.say(`Saved to ${path}`);
  }

  const isAnonymous = task?.contact.kind === 'anonymous' && !task.introduction;
  const isCaller = task?.contact.kind === 'caller';
  const isTrusted = useTrust(task && isRequest(task) ? task.contact : undefined) === 'trusted';
  useReplyToMany(chosen, file);
  useRemind(chosen, file);
  const joinContact = useJoinContact(task);
  useCommands({
    'task.approve': awaitingApproval.length > 0 && approve,
    'task.decline': open.length > 0 && (() => decline('Declined', '')),
    'task.declineWithReason':
      open.length > 0 &&
      (() =>
        ui.open(
          <DeclineWithReason
            count={idsOf(open).length}
            reason={unsent.current.id === open[0]!.id ? unsent.current.reason : ''}
            decline={(reason) => decline('Declined', reason)}
          />,
        )),
    'task.acknowledge':
      inInbox.length > 0 &&
      (() =>
        file({
          rows: inInbox,
          change: () => call('tasks.acknowledge', { ...tasksOf(inInbox), undoable: true }),
          toastText: (count) =>
            did('Acknowledged', count) +
            (count < inInbox.length ? '. A decision needs an answer, so it stays' : ''),
        })),
    'task.archive': open.length > 0 && (() => decline('Archived', ARCHIVE_REASON)),
    'task.snooze':
      movable.length > 0 &&
      (() =>
        ui.open(
          <SnoozePicker canWake={inInbox.some((row) => row.task.bucket === 'snoozed')} snooze={snooze} />,
        )),
    'task.toggleUnread': targets.length > 0 && toggleUnread,
    'task.quarantine':
      movable.length > 0 &&
      (() =>
        file({
          rows: movable,
          change: () => call('requests.quarantine', tasksOf(movable)),
          toastText: (count) => `${did('Moved', count)} to Requests`,
        })),
    'task.trust':
      (isAnonymous || (isCaller && isRequest(task) && !isTrusted)) &&
      (() => ui.open(<TrustSender task={task} />)),
    'task.block': isCaller && (() => ui.open(<BlockSender sender={task.contact} />)),
    'task.joinContact': joinContact,
    'task.cancel':
      task &&
      isOutgoing(task) &&
      !isTerminal(task.state) &&
      (() => ui.act(() => call('outbound.cancel', { id: task.id }), 'Canceled')),
    'task.raw': task && (() => ui.open(<TaskJson id={task.id} />)),
    'task.copyId': task && (() => ui.copy(task.id, 'Task id')),
    'task.export': task && (() => void ui.attempt(() => exportThread(task))),
    'task.delete':
      targets.length > 0 &&
      (() =>
        ui.open(
          <DeleteTasks
            count={idsOf(targets).length}
            anyOpen={open.length > 0}
            anySending={targets.some((row) => row.task.sending)}
            remove={remove}
          />,
        )),
  });
}
