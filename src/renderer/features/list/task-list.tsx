import { useVirtualizer } from '@tanstack/react-virtual';
import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useEffect,
  useLayoutEffect,
  useRef,
} from 'react';
import { useDefaultAgent } from '../../core/api.ts';
import { focusOn } from '../../core/focus.ts';
import { isNarrow } from '../../core/viewport.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import type { ListRoute, Row } from '../../core/view.ts';

import styles from './task-list.module.css';
import { TaskRow } from './task-row.tsx';
import type { Rows } from './use-rows.ts';
import type { Selection } from './use-selection.ts';

const ROW_HEIGHT = 76;
const PADDING = 6;
const ROWS_AHEAD = 20;

interface TaskListProps {
  route: ListRoute;
  selection: Selection;
  pages: Rows;
}

export function TaskList({ route, selection, pages }: TaskListProps): ReactNode {
  const ui = useUi();
  const { checked } = useView();
  const { rows, index, taskId } = selection;
  const defaultAgent = useDefaultAgent();
  const scroller = useRef<HTMLDivElement>(null);
  // oxlint-disable-next-line react/incompatible-library -- the window does not use the React Compiler
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    initialRect: { width: 0, height: window.innerHeight },
    paddingStart: PADDING,
    paddingEnd: PADDING,
    scrollPaddingStart: PADDING,
    scrollPaddingEnd: PADDING,
    overscan: 4,
  });
  const items = virtual.getVirtualItems();

  useEffect(() => {
    if (document.activeElement === document.body) focusOn('list');
  }, []);

  const nearsEnd = (items.at(-1)?.index ?? 0) + ROWS_AHEAD >= rows.length;
  useEffect(() => {
    if (nearsEnd && pages.hasMore && pages.isFresh) pages.loadMore();
  });

  // Mail that arrives above a list which is scrolled down must not push it along.
  const before = useRef<Row[]>([]);
  useLayoutEffect(() => {
    const element = scroller.current!;
    const was = Math.floor(element.scrollTop / ROW_HEIGHT);
    const now = element.scrollTop > 0 ? rows.findIndex((row) => row.id === before.current[was]?.id) : -1;
    if (now >= 0) element.scrollTop += (now - was) * ROW_HEIGHT;
    before.current = rows;
  }, [rows]);

  const followed = useRef<string>(null);
  useLayoutEffect(() => {
    if (index < 0 || followed.current === taskId) return;
    followed.current = taskId;
    virtual.scrollToIndex(index);
  }, [virtual, taskId, index]);

  function onClick(event: MouseEvent): void {
    const target = event.target as Element;
    const clicked = Number(target.closest('[aria-posinset]')?.ariaPosInSet) - 1;
    const row = rows[clicked];
    if (!row) return;
    if (event.shiftKey) selection.checkThrough(clicked);
    else if (event.metaKey || event.ctrlKey || target.closest(`.${styles.tick}`)) selection.toggle(row);
    else {
      const reading = isNarrow();
      ui.show({ taskId: row.task.id, picked: true, reading, checked: new Map() });
      if (reading) focusOn('thread');
    }
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.floor(scroller.current!.clientHeight / ROW_HEIGHT);
    const to = {
      ArrowDown: index + 1,
      ArrowUp: index - 1,
      PageDown: index + page,
      PageUp: index - page,
      Home: 0,
      End: rows.length,
    }[event.key];
    if (to === undefined || rows.length === 0) return;
    event.preventDefault();
    const within = Math.max(0, Math.min(to, rows.length - 1));
    if (event.shiftKey) selection.checkThrough(within);
    ui.show({ taskId: rows[within]!.task.id, picked: true });
  }

  return (
    <div
      ref={scroller}
      id="list"
      className={styles.scroller}
      role="listbox"
      aria-label="Tasks"
      aria-busy={rows.length === 0}
      aria-activedescendant={
        items.some((item) => item.index === index) ? `row-${rows[index]!.id}` : undefined
      }
      tabIndex={0}
      onClick={onClick}
      onKeyDown={onKeyDown}
    >
      <div className={styles.rows} style={{ height: virtual.getTotalSize() }}>
        {items.map((item) => {
          const row = rows[item.index]!;
          return (
            <TaskRow
              key={row.id}
              row={row}
              route={route}
              top={item.start}
              position={item.index + 1}
              total={pages.hasMore ? -1 : rows.length}
              isCurrent={item.index === index}
              isChecked={checked.has(row.id)}
              namesAgent={defaultAgent !== undefined && row.task.agent !== defaultAgent}
            />
          );
        })}
      </div>
    </div>
  );
}
