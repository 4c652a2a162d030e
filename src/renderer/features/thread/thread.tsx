import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useCallback, useLayoutEffect, useMemo, useRef } from 'react';
import type { Entry, TaskDetail } from '../../../contract/tasks.ts';
import { statusLabelOf } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import type { Row } from '../../core/view.ts';
import { Button } from '../../ui/button.tsx';
import { Badge } from '../../ui/status.tsx';
import { EntryView } from './entry.tsx';
import { TaskFooter } from './task-footer.tsx';
import styles from './thread.module.css';
import { useHighlight } from './use-highlight.ts';

type Item = { key: string; task: TaskDetail } & (
  | { kind: 'heading' | 'footer' }
  | { kind: 'entry'; entry: Entry }
);

/** Within this distance of the end, the view scrolls to new messages. */
const NEAR_END_PX = 80;

function itemsOf(tasks: TaskDetail[]): Item[] {
  return tasks.flatMap((task): Item[] => [
    ...(tasks.length > 1 ? [{ kind: 'heading', key: `heading ${task.id}`, task } as const] : []),
    ...task.entries.map((entry) => ({ kind: 'entry', key: `entry ${entry.id}`, task, entry }) as const),
    { kind: 'footer', key: `footer ${task.id}`, task },
  ]);
}

function TaskHeading({ task, isCurrent }: { task: TaskDetail; isCurrent: boolean }): ReactNode {
  const ui = useUi();
  return (
    <button
      type="button"
      className={styles.heading}
      aria-current={isCurrent}
      onClick={() => ui.show({ taskId: task.id, picked: true })}
    >
      <bdi>{task.subject}</bdi>
      <Badge {...statusLabelOf(task)} />
    </button>
  );
}

interface ThreadProps {
  taskId: string;
  tasks: TaskDetail[] | undefined;
  /** In a search, the thread opens on the message that matched. */
  hit: Row['hit'];
  showEarlier: (() => void) | undefined;
  /** Shown below the last message. */
  children: ReactNode;
}

/** Draws only the messages near the view, and opens on the latest message of the current task. */
export function Thread({ taskId, tasks, hit, showEarlier, children }: ThreadProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const items = useMemo(() => itemsOf(tasks ?? []), [tasks]);
  // oxlint-disable-next-line react/incompatible-library -- the window does not use the React Compiler
  const virtual = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => items[index]!.key, [items]),
    estimateSize: (index) => (items[index]!.kind === 'entry' ? 100 : 30),
    paddingStart: 12,
    overscan: 3,
  });

  const latest = items.findLastIndex(
    (item) =>
      item.task.id === taskId &&
      item.kind === 'entry' &&
      (hit ? item.entry.id === hit.entry : item.entry.parts.length > 0),
  );
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (latest < 0 || !atEnd.current) return;
    const index = items[latest - 1]?.kind === 'heading' ? latest - 1 : latest;
    if (index > 0) virtual.scrollToIndex(index, { align: 'start' });
    // oxlint-disable-next-line react/exhaustive-deps -- only a new message moves the view
  }, [virtual, latest]);

  useHighlight(scroller, hit);

  const shown = virtual.getVirtualItems();
  return (
    <div
      ref={scroller}
      id="thread"
      className={styles.scroller}
      role="region"
      aria-label="Thread"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        (atEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX)
      }
    >
      <div className={styles.column} style={{ height: virtual.getTotalSize() }}>
        <div style={{ translate: `0 ${shown[0]?.start ?? 0}px` }}>
          {shown.map(({ index }) => {
            const item = items[index]!;
            return (
              <div key={item.key} ref={virtual.measureElement} data-index={index} className={styles.item}>
                {index === 0 && showEarlier && <Button onPress={showEarlier}>Show earlier tasks</Button>}
                {item.kind === 'heading' && (
                  <TaskHeading task={item.task} isCurrent={item.task.id === taskId} />
                )}
                {item.kind === 'entry' && <EntryView task={item.task} entry={item.entry} />}
                {item.kind === 'footer' && <TaskFooter task={item.task} />}
              </div>
            );
          })}
        </div>
      </div>
      {tasks && <div className={styles.below}>{children}</div>}
    </div>
  );
}
