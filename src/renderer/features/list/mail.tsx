import { type ComponentType, type ReactNode, useEffect } from 'react';
import { focusOn } from '../../core/focus.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import type { ListRoute } from '../../core/view.ts';
import { classes } from '../../ui/classes.ts';
import { EmptyList } from './empty-list.tsx';
import { ListHeader } from './list-header.tsx';
import styles from './mail.module.css';
import { TaskList } from './task-list.tsx';
import { useRows } from './use-rows.ts';
import { type Selection, useSelection } from './use-selection.ts';

interface MailProps {
  route: ListRoute;
  /** Undefined until it has loaded. */
  Reader: ComponentType<{ selection: Selection }> | undefined;
}

/** A list beside the thread of its current task. */
export function Mail({ route, Reader }: MailProps): ReactNode {
  const ui = useUi();
  const { filter, query, reading } = useView();
  const source = { route, query, filter: route === 'search' ? {} : filter };
  const pages = useRows(source);
  const selection = useSelection(source, pages);
  const hasTask = selection.taskId !== null;
  const isEmpty = pages.loaded !== undefined && selection.rows.length === 0 && !pages.hasMore;

  // A saved search opens on its results, as a folder does.
  useEffect(
    () => focusOn(route === 'search' && ui.view.get().section === null ? 'search' : 'list'),
    [ui, route],
  );

  return (
    <div className={classes(styles.mail, reading && hasTask && styles.reading)}>
      <section className={classes(styles.list, !hasTask && isEmpty && styles.alone)} aria-label="Task list">
        <ListHeader route={route} />
        {isEmpty ? (
          <EmptyList route={route} problem={pages.problem} />
        ) : (
          <TaskList route={route} selection={selection} pages={pages} />
        )}
      </section>
      {hasTask && (
        <section
          className={styles.pane}
          aria-label="Reading pane"
          onPointerDown={() => ui.show({ picked: true })}
        >
          {Reader && <Reader selection={selection} />}
        </section>
      )}
    </div>
  );
}
