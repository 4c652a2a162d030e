import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { read, THREAD_TASKS_AT_FIRST } from '../../core/api.ts';
import { useView } from '../../core/ui-controller.ts';
import { rowOf } from '../list/use-rows.ts';
import type { Selection } from '../list/use-selection.ts';
import { useRuleFromTask } from '../rules/use-rule-commands.tsx';
import { useTriage } from '../triage/use-triage.tsx';
import { ReadingPane } from './reading-pane.tsx';

/** Joins the list's selection to the reading pane and the triage commands. */
export function Reader({ selection: { rows, taskId, index, file } }: { selection: Selection }): ReactNode {
  const { checked } = useView();
  const [wholeOf, setWholeOf] = useState<string | null>(null);
  const limit = wholeOf === taskId ? undefined : THREAD_TASKS_AT_FIRST;
  const thread = useQuery({ ...read('tasks.thread', { id: taskId ?? '', limit }), enabled: taskId !== null });
  // The list's summary is available at once, so shortcuts work before the thread has loaded.
  const listed = rows[index]?.task.id === taskId ? rows[index]?.task : undefined;
  const task = thread.isError ? undefined : (thread.data?.find(({ id }) => id === taskId) ?? listed);
  const row = task && { ...(rows[index] ?? rowOf(task)), task };
  useTriage(checked.size > 0 ? [...checked.values()] : row ? [row] : [], file);
  useRuleFromTask(task);
  const isCut = limit !== undefined && (thread.data?.length ?? 0) >= limit;
  return (
    <ReadingPane
      showEarlier={isCut ? () => setWholeOf(taskId) : undefined}
      row={row}
      thread={thread.data}
      error={thread.error}
      file={file}
    />
  );
}
