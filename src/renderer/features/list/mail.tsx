import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { read } from '../../core/api.ts';
import { focusOn } from '../../core/focus.ts';
import { useView } from '../../core/session.ts';
import type { ListPlace } from '../../core/view.ts';
import { classes } from '../../ui/classes.ts';
import { ReadingPane } from '../thread/reading-pane.tsx';
import { useTriage } from '../triage/use-triage.tsx';
import { EmptyList } from './empty-list.tsx';
import { ListHeader } from './list-header.tsx';
import styles from './mail.module.css';
import { TaskList } from './task-list.tsx';
import { rowOf, useRows } from './use-rows.ts';
import { useSelection } from './use-selection.ts';

/** A list beside the thread of its current task. */
export function Mail({ place }: { place: ListPlace }): ReactNode {
  const { filter, query, checked, reading } = useView();
  const source = { place, query, filter: place === 'search' ? {} : filter };
  const pages = useRows(source);
  const selection = useSelection(source, pages);
  const { rows, taskId, index, file } = selection;

  const thread = useQuery({ ...read('tasks.thread', { id: taskId ?? '' }), enabled: taskId !== null });
  const listed = rows[index]?.task.id === taskId ? rows[index]?.task : undefined;
  const task = thread.isError ? undefined : (thread.data?.find(({ id }) => id === taskId) ?? listed);
  const row = task && { ...(rows[index] ?? rowOf(task)), task };
  useTriage(checked.size > 0 ? [...checked.values()] : row ? [row] : [], file);

  useEffect(() => focusOn(place === 'search' ? 'search' : 'list'), [place]);

  const isEmpty = pages.loaded !== undefined && rows.length === 0 && !pages.hasMore;
  return (
    <div className={classes(styles.mail, reading && taskId !== null && styles.reading)}>
      <section
        className={classes(styles.list, taskId === null && isEmpty && styles.alone)}
        aria-label="Task list"
      >
        <ListHeader place={place} />
        {isEmpty ? (
          <EmptyList place={place} problem={pages.problem} />
        ) : (
          <TaskList place={place} selection={selection} pages={pages} />
        )}
      </section>
      {taskId !== null && (
        <section className={styles.pane} aria-label="Reading pane">
          <ReadingPane row={row} thread={thread.data} error={thread.error} file={file} />
        </section>
      )}
    </div>
  );
}
