import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { read } from '../../core/api.ts';
import { useView } from '../../core/session.ts';
import { rowOf } from '../list/use-rows.ts';
import type { Selection } from '../list/use-selection.ts';
import { useTriage } from '../triage/use-triage.tsx';
import { ReadingPane } from './reading-pane.tsx';

/** Joins the list's selection to the reading pane and the triage commands. */
export function Reader({ selection: { rows, taskId, index, file } }: { selection: Selection }): ReactNode {
  const { checked } = useView();
  const thread = useQuery({ ...read('tasks.thread', { id: taskId ?? '' }), enabled: taskId !== null });
  // The list's summary is there at once, so no key has to wait for the thread.
  const listed = rows[index]?.task.id === taskId ? rows[index]?.task : undefined;
  const task = thread.isError ? undefined : (thread.data?.find(({ id }) => id === taskId) ?? listed);
  const row = task && { ...(rows[index] ?? rowOf(task)), task };
  useTriage(checked.size > 0 ? [...checked.values()] : row ? [row] : [], file);
  return <ReadingPane row={row} thread={thread.data} error={thread.error} file={file} />;
}
