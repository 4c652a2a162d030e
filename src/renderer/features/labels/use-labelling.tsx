import { call } from '../../core/api.ts';
import { counted } from '../../core/format.ts';
import { tasksOf } from '../../core/seen.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import type { RowChange } from '../list/use-selection.ts';
import { PRIORITY_MARKS } from './marks.tsx';
import { LabelPicker, PriorityPicker } from './pickers.tsx';

const ifSeveral = (word: string, count: number): string =>
  count === 1 ? '' : ` ${word} ${counted(count, 'task')}`;

/** The commands that label these rows and set their priority. */
export function useLabelling(rows: Row[], file: (rowChange: RowChange) => void): void {
  const ui = useUi();
  const ids = (): string[] => tasksOf(rows).ids;
  const apply = (change: RowChange['change'], toastText: RowChange['toastText'], stays = true): void =>
    file({
      rows,
      stays,
      change,
      toastText: (count) => (count === 0 ? 'Nothing needed to change' : toastText(count)),
    });

  const add = (name: string): void =>
    apply(
      () => call('tasks.label', { ids: ids(), add: [name] }),
      (count) => `Added “${name}”${ifSeveral('to', count)}`,
    );
  const remove = (name: string): void =>
    apply(
      () => call('tasks.label', { ids: ids(), remove: [name] }),
      (count) => `Removed “${name}”${ifSeveral('from', count)}`,
      name !== ui.view.get().filter.label,
    );

  useCommands({
    'task.label':
      rows.length > 0 &&
      (() => ui.open(<LabelPicker tasks={rows.map(({ task }) => task)} add={add} remove={remove} />)),
    'task.priority':
      rows.length > 0 &&
      (() =>
        ui.open(
          <PriorityPicker
            choose={(priority) =>
              apply(
                () => call('tasks.prioritize', { ids: ids(), priority }),
                (count) => `${PRIORITY_MARKS[priority].name} priority${ifSeveral('for', count)}`,
              )
            }
          />,
        )),
  });
}
