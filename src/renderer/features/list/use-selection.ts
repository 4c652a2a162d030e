import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import type { Undoable } from '../../../contract/procedure.ts';
import { read, THREAD_TASKS_AT_FIRST } from '../../core/api.ts';
import { focusOn } from '../../core/focus.ts';
import { isTextField } from '../../core/keyboard.ts';
import { useSession, useView } from '../../core/session.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { ListPlace, Row } from '../../core/view.ts';
import { fetchAllRows, type Rows, type Source } from './use-rows.ts';

/** A change to some rows that the owner can take back. */
export interface Filing {
  rows: Row[];
  /** They keep their place in this folder. */
  stays?: boolean;
  change: () => Promise<Undoable>;
  said: (count: number) => string;
  onUndo?: () => void;
}

export interface Selection {
  rows: Row[];
  /** The task in the reading pane. It stays there even when something else takes it out of the list. */
  taskId: string | null;
  /** Its row, or -1. */
  index: number;
  toggle: (row: Row) => void;
  checkThrough: (index: number) => void;
  /** Moves on to the next task at once, and comes back if the change fails or is undone. */
  file: (filing: Filing) => void;
}

/** The lists that a task is in whatever becomes of it. */
const KEEPS_ALL: ListPlace[] = ['all', 'search', 'sent', 'done'];

export function useSelection(source: Source, { loaded, isFresh }: Rows): Selection {
  const session = useSession();
  const view = useView();
  const keepsAll = KEEPS_ALL.includes(source.place);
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

  // Pinned, so that mail which arrives above it never takes its place under the owner's hand.
  useLayoutEffect(() => {
    if (isFresh && taskId && !session.view.get().taskId) session.show({ taskId, picked: false });
  }, [session, isFresh, taskId, view.taskId]);

  const lastIndex = useRef(0);
  const nextId = rows[index + 1]?.task.id;
  useEffect(() => {
    if (index >= 0) lastIndex.current = index;
    if (!nextId || !view.picked) return undefined;
    const idle = requestIdleCallback(
      () =>
        void session.queries.prefetchQuery(
          read('tasks.thread', { id: nextId, limit: THREAD_TASKS_AT_FIRST }),
        ),
    );
    return () => cancelIdleCallback(idle);
  }, [session, index, nextId, view.picked]);

  function check(added: Row[]): void {
    session.show({
      checked: new Map([...session.view.get().checked, ...added.map((row) => [row.id, row] as const)]),
    });
  }

  function toggle(row: Row): void {
    const checked = new Map(view.checked);
    if (!checked.delete(row.id)) checked.set(row.id, row);
    session.show({ checked });
  }

  function step(by: 1 | -1, checking = false): void {
    const from = index >= 0 ? index : lastIndex.current - Math.max(by, 0);
    const row = rows[Math.max(0, Math.min(from + by, rows.length - 1))];
    if (!row) return;
    if (checking) check(index >= 0 ? [rows[index]!, row] : [row]);
    session.show({ taskId: row.task.id, picked: true });
    focusOn(view.reading ? 'thread' : 'list');
  }

  function back(): void {
    if (isTextField(document.activeElement)) {
      if (document.activeElement.id !== 'search') return focusOn(view.reading ? 'thread' : 'list');
      return session.go('waiting');
    }
    if (view.checked.size > 0) session.show({ checked: new Map() });
    else if (view.reading) session.show({ reading: false });
    else if (source.place === 'search') session.go('waiting');
    else if (view.filter.agent || view.filter.contact) session.go(source.place, { filter: {} });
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
    'list.checkAll': any && (() => void session.attempt(async () => check(await fetchAllRows(source)))),
    'list.open':
      taskId !== null &&
      (() => {
        session.show({ taskId, picked: true, reading: true });
        focusOn('thread');
      }),
    'list.back': back,
  });

  function file({ rows: filed, stays = keepsAll, change, said, onUndo }: Filing): void {
    const ids = new Set(stays || keepsAll ? [] : filed.map((row) => row.id));
    const comeBack = (): void =>
      session.go(source.place, { query: view.query, taskId, picked: true, reading: view.reading });
    if (ids.has(current?.id ?? taskId ?? '')) {
      const remains = (row: Row): boolean => !ids.has(row.id);
      const from = index >= 0 ? index : lastIndex.current;
      const next = rows.slice(from).find(remains) ?? rows.findLast(remains);
      session.show({
        taskId: next?.task.id ?? null,
        picked: true,
        reading: view.reading && next !== undefined,
      });
    }
    session.show({ checked: new Map() });
    setLeaving((before) => before.union(ids));
    focusOn(session.view.get().reading ? 'thread' : 'list');
    const changed = change().then(
      ({ undo, count }) => ({ text: said(count), undo }),
      (error: unknown) => {
        comeBack();
        throw error;
      },
    );
    void session
      .offerUndo(changed, () => {
        comeBack();
        onUndo?.();
      })
      .then(() => session.refresh())
      .then(() => setLeaving((before) => before.difference(ids)));
  }

  const checkThrough = (to: number): void => {
    const from = index >= 0 ? index : to;
    check(rows.slice(Math.min(from, to), Math.max(from, to) + 1));
  };
  return { rows, taskId, index, toggle, checkThrough, file };
}
