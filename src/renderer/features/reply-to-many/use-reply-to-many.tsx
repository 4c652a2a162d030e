import { useRef } from 'react';
import type { LeftOut } from '../../../contract/reply-to-many.ts';
import { LEFT_OUT_REASONS } from '../../../shared/left-out.ts';
import { call } from '../../core/api.ts';
import { counted } from '../../core/format.ts';
import { tasksOf } from '../../core/seen.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import type { RowChange } from '../list/use-selection.ts';
import { ReplyDialog } from './reply-dialog.tsx';

export function useReplyToMany(chosen: Row[], file: (rowChange: RowChange) => void): void {
  const ui = useUi();
  /** The dialog offers these words again for the same tasks, after an undo, a failure or Escape. */
  const written = useRef<{ ids: Set<string>; text: string }>(null);

  function open(): void {
    const tasks = tasksOf(chosen);
    const last = written.current;

    function send(ids: string[], text: string): void {
      const included = new Set(ids);
      let late: LeftOut | undefined;
      written.current = { ids: included, text };
      file({
        rows: chosen.filter(({ task }) => included.has(task.id)),
        async change() {
          const result = await call('tasks.replyToMany', { ids, seen: tasks.seen, text, undoable: true });
          [late] = result.leftOut;
          return result;
        },
        toastText(count) {
          const left = tasks.ids.length - count;
          const such = late ? `, such as “${late.subject}”. ${LEFT_OUT_REASONS[late.reason]}` : '';
          return `Replied to ${counted(count, 'task')}${left > 0 ? `. Left out ${left.toLocaleString()}${such}` : ''}`;
        },
      });
    }

    ui.open(
      <ReplyDialog
        tasks={tasks}
        firstText={last && tasks.ids.some((id) => last.ids.has(id)) ? last.text : ''}
        onText={(text) => (written.current = { ids: new Set(tasks.ids), text })}
        send={send}
      />,
    );
  }

  useCommands({ 'task.replyToMany': chosen.length > 1 && open });
}
