import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown } from 'lucide-react';
import { type ReactNode, useCallback, useLayoutEffect, useMemo, useRef, useState } from 'react';
import type { Entry, TaskDetail } from '../../../contract/tasks.ts';
import { statusLabelOf } from '../../core/task-words.ts';
import { useUi } from '../../core/ui-controller.ts';
import type { Row } from '../../core/view.ts';
import { Button } from '../../ui/button.tsx';
import { Badge } from '../../ui/status.tsx';
import { Allowance } from './allowance.tsx';
import { EntryView, LEFT_OUT_HEIGHT } from './entry.tsx';
import { TaskFooter } from './task-footer.tsx';
import styles from './thread.module.css';
import { useHighlight } from './use-highlight.ts';

type Item = { key: string; task: TaskDetail } & (
  | { kind: 'heading' | 'footer' }
  | { kind: 'entry'; entry: Entry }
);

function itemsOf(tasks: TaskDetail[]): Item[] {
  return tasks.flatMap((task): Item[] => [
    ...(tasks.length > 1 ? [{ kind: 'heading', key: `heading ${task.id}`, task } as const] : []),
    ...task.entries.map((entry) => ({ kind: 'entry', key: `entry ${entry.id}`, task, entry }) as const),
    { kind: 'footer', key: `footer ${task.id}`, task },
  ]);
}

function likelyHeight(item: Item): number {
  if (item.kind !== 'entry') return 30;
  return item.entry.isLeftOut ? LEFT_OUT_HEIGHT : 100;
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
    estimateSize: (index) => likelyHeight(items[index]!),
    paddingStart: 12,
    overscan: 3,
  });

  const messages = items.flatMap((item, index) =>
    item.task.id === taskId && item.kind === 'entry' && (item.entry.isLeftOut || item.entry.parts.length > 0)
      ? { ...item.entry, index }
      : [],
  );
  const latest = messages.at(-1);
  function scrollTo(index: number): void {
    virtual.scrollToIndex(items[index - 1]?.kind === 'heading' ? index - 1 : index, { align: 'start' });
  }

  // Only opening the task, a search or the owner's own message moves the view. The sender's never does.
  const matched = messages.find(({ id }) => id === hit?.entry);
  const ownLatest = messages.findLast(
    ({ from, author, approvedBy }) => from === 'us' && (author === 'owner' || approvedBy),
  );
  const [lastSeen, setLastSeen] = useState(Infinity);
  useLayoutEffect(() => {
    if (!latest) return;
    scrollTo((matched ?? latest).index);
    setLastSeen(latest.id);
    // oxlint-disable-next-line react/exhaustive-deps -- a new message must not run it
  }, [latest === undefined, matched?.id, ownLatest?.id]);

  const unseen = messages.find(({ id }) => id > lastSeen);
  if (unseen && unseen.index <= (virtual.range?.endIndex ?? -1)) setLastSeen(unseen.id);

  useHighlight(scroller, hit, matched?.index);

  const shown = virtual.getVirtualItems();
  return (
    <div
      ref={scroller}
      id="thread"
      className={styles.scroller}
      role="region"
      aria-label="Thread"
      tabIndex={0}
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
                {index === items.length - 1 && <Allowance task={item.task} />}
              </div>
            );
          })}
        </div>
      </div>
      {tasks && <div className={styles.below}>{children}</div>}
      {unseen && (
        <div className={styles.news}>
          <Button
            variant="primary"
            icon={ArrowDown}
            preventFocusOnPress
            onPress={() => scrollTo(unseen.index)}
          >
            New message
          </Button>
        </div>
      )}
    </div>
  );
}
