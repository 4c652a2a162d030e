import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { IntrayError } from '../../../shared/errors.ts';
import type { Undoable } from '../../../contract/procedure.ts';
import { read, THREAD_TASKS_AT_FIRST } from '../../core/api.ts';
import { focusOn } from '../../core/focus.ts';
import { counted } from '../../core/format.ts';
import { isTextField } from '../../core/typing.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { ListRoute, Row } from '../../core/view.ts';
import { fetchAllRows, type Rows, type Source } from './use-rows.ts';

/** A change to some rows that the owner can take back. */
export interface RowChange {
  rows: Row[];
  /** The rows stay in this folder after the change. */
  stays?: boolean;
  /** The rows leave every list. */
  deletes?: boolean;
  change: () => Promise<Undoable>;
  toastText: (count: number) => string;
}

export interface Selection {
  rows: Row[];
  /** The task in the reading pane. It stays there even when something else takes it out of the list. */
  taskId: string | null;
  /** The index of that task's row, or -1. */
  index: number;
  toggle: (row: Row) => void;
  checkThrough: (index: number) => void;
  /** Moves on to the next task at once, and comes back if the change is undone or cannot be made. */
  file: (rowChange: RowChange) => void;
}

/** The lists that a task stays in after any change. */
const KEEPS_ALL: ListRoute[] = ['all', 'search', 'sent', 'done'];

export function useSelection(source: Source, { loaded, isFresh }: Rows): Selection {
  const ui = useUi();
  const view = useView();
  const keepsAll = KEEPS_ALL.includes(source.route);
  const [leaving, setLeaving] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(
    () =>
      (loaded ?? []).filter(
        ({ id, task }) => !leaving.has(id) && (keepsAll || !task.sending || task.id === view.taskId),
      ),
    [loaded, leaving, keepsAll, view.taskId],
  );
  const taskId = view.taskId ?? rows[0]?.task.id ?? null;
  const index = rows.findIndex((row) => row.ids.includes(taskId ?? ''));

  // Store the selection, so that new mail at the top does not replace the task that the owner is about to act on.
  useLayoutEffect(() => {
    if (isFresh && taskId && !ui.view.get().taskId) ui.show({ taskId, picked: false });
  }, [ui, isFresh, taskId, view.taskId]);

  const lastIndex = useRef(0);
  const nextId = rows[index + 1]?.task.id;
  useEffect(() => {
    if (index >= 0) lastIndex.current = index;
    if (!nextId || !view.picked) return undefined;
    const idle = requestIdleCallback(
      () => void ui.queries.prefetchQuery(read('tasks.thread', { id: nextId, limit: THREAD_TASKS_AT_FIRST })),
    );
    return () => cancelIdleCallback(idle);
  }, [ui, index, nextId, view.picked]);

  function check(added: Row[]): void {
    ui.show({
      checked: new Map([...ui.view.get().checked, ...added.map((row) => [row.id, row] as const)]),
    });
  }

  function toggle(row: Row): void {
    const checked = new Map(view.checked);
    if (!checked.delete(row.id)) checked.set(row.id, row);
    ui.show({ checked });
  }

  function step(by: 1 | -1, checking = false): void {
    const from = index >= 0 ? index : lastIndex.current - Math.max(by, 0);
    const row = rows[Math.max(0, Math.min(from + by, rows.length - 1))];
    if (!row) return;
    if (checking) check(index >= 0 ? [rows[index]!, row] : [row]);
    ui.show({ taskId: row.task.id, picked: true });
    focusOn(view.reading ? 'thread' : 'list');
  }

  function back(): void {
    if (isTextField(document.activeElement)) {
      if (document.activeElement.id !== 'search') return focusOn(view.reading ? 'thread' : 'list');
      return ui.closeSearch();
    }
    if (view.checked.size > 0) ui.show({ checked: new Map() });
    else if (view.reading) ui.show({ reading: false });
    else if (source.route === 'search') ui.closeSearch();
    else if (view.filter.agent || view.filter.contact || view.filter.label)
      ui.go(source.route, { filter: {} });
    focusOn('list');
  }

  const current = rows[index];
  const any = rows.length > 0;
  useCommands({
    'list.next': any && (() => step(1)),
    'list.previous': any && (() => step(-1)),
    'list.checkNext': any && (() => step(1, true)),
    'list.checkPrevious': any && (() => step(-1, true)),
    'list.check': current && (() => toggle(current)),
    'list.checkAll': any && (() => void ui.attempt(async () => check(await fetchAllRows(source)))),
    'list.open':
      taskId !== null &&
      (() => {
        ui.show({ taskId, picked: true, reading: true });
        focusOn('thread');
      }),
    'list.back': back,
  });

  function file({ rows: filed, stays, deletes, change, toastText }: RowChange): void {
    const ids = new Set(deletes || !(stays || keepsAll) ? filed.map((row) => row.id) : []);
    const place = {
      route: source.route,
      query: view.query,
      filter: view.filter,
      taskId,
      reading: view.reading,
    };
    if (ids.has(current?.id ?? taskId ?? '')) {
      const remains = (row: Row): boolean => !ids.has(row.id);
      const from = index >= 0 ? index : lastIndex.current;
      const next = rows.slice(from).find(remains) ?? rows.findLast(remains);
      ui.show({
        taskId: next?.task.id ?? null,
        picked: true,
        reading: view.reading && next !== undefined,
      });
    }
    ui.show({ checked: new Map() });
    setLeaving((before) => before.union(ids));
    ui.commands.typing.stop();
    focusOn(ui.view.get().reading ? 'thread' : 'list');
    const movedTo = ui.view.get();
    const changed = change().then(
      ({ undo, count, stale }) => ({
        text: stale
          ? `${toastText(count)}. Left ${counted(stale, 'task')} that had changed`
          : toastText(count),
        undo,
      }),
      (error: unknown) => {
        // A task that has changed must not come back under a key that is meant for the next one.
        const hasChanged = error instanceof IntrayError && error.code === 'conflict';
        if (!hasChanged && ui.view.get() === movedTo) ui.returnTo(place);
        throw error;
      },
    );
    void ui
      .offerUndo(changed, place)
      .then(() => ui.refresh())
      .then(() => setLeaving((before) => before.difference(ids)));
  }

  const checkThrough = (to: number): void => {
    const from = index >= 0 ? index : to;
    check(rows.slice(Math.min(from, to), Math.max(from, to) + 1));
  };
  return { rows, taskId, index, toggle, checkThrough, file };
}
