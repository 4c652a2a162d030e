import { type ComponentType, type ReactNode, useEffect } from 'react';
import { focusOn } from '../../core/focus.ts';
import { useSession, useView } from '../../core/session.ts';
import type { ListPlace } from '../../core/view.ts';
import { classes } from '../../ui/classes.ts';
import { EmptyList } from './empty-list.tsx';
import { ListHeader } from './list-header.tsx';
import styles from './mail.module.css';
import { TaskList } from './task-list.tsx';
import { useRows } from './use-rows.ts';
import { type Selection, useSelection } from './use-selection.ts';

interface MailProps {
  place: ListPlace;
  /** Undefined until it has loaded. */
  Reader: ComponentType<{ selection: Selection }> | undefined;
}

/** A list beside the thread of its current task. */
export function Mail({ place, Reader }: MailProps): ReactNode {
  const session = useSession();
  const { filter, query, reading } = useView();
  const source = { place, query, filter: place === 'search' ? {} : filter };
  const pages = useRows(source);
  const selection = useSelection(source, pages);
  const hasTask = selection.taskId !== null;
  const isEmpty = pages.loaded !== undefined && selection.rows.length === 0 && !pages.hasMore;

  useEffect(() => focusOn(place === 'search' ? 'search' : 'list'), [place]);

  return (
    <div className={classes(styles.mail, reading && hasTask && styles.reading)}>
      <section className={classes(styles.list, !hasTask && isEmpty && styles.alone)} aria-label="Task list">
        <ListHeader place={place} />
        {isEmpty ? (
          <EmptyList place={place} problem={pages.problem} />
        ) : (
          <TaskList place={place} selection={selection} pages={pages} />
        )}
      </section>
      {hasTask && (
        <section
          className={styles.pane}
          aria-label="Reading pane"
          onPointerDown={() => session.show({ picked: true })}
        >
          {Reader && <Reader selection={selection} />}
        </section>
      )}
    </div>
  );
}
