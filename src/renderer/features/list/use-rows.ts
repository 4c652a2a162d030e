import {
  type InfiniteData,
  keepPreviousData,
  type QueryKey,
  useInfiniteQuery,
  type UseInfiniteQueryOptions,
} from '@tanstack/react-query';
import { useMemo } from 'react';
import { LIMITS } from '../../../shared/limits.ts';
import type { Page } from '../../../contract/procedure.ts';
import type { SearchHit } from '../../../contract/search.ts';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { call } from '../../core/api.ts';
import type { Filter, ListRoute, Row } from '../../core/view.ts';

export interface Source {
  route: ListRoute;
  filter: Filter;
  query: string;
}

export function rowOf(task: TaskSummary | SearchHit): Row {
  return { id: task.id, task, ids: [task.id], ...('passage' in task && { hit: task }) };
}

async function fetchRows(
  { route, filter, query }: Source,
  cursor?: string,
  limit?: number,
): Promise<Page<Row> & { problem?: string }> {
  const { agent, contact, label } = filter;
  if (route === 'requests') {
    const groups = await call('requests.list', { agent });
    const shown = groups.filter(({ task }) => !contact || task.contact.id === contact.id);
    return { items: shown.map((group) => ({ ...group, id: group.ids.at(-1)! })), next: null };
  }
  if (route === 'search' && !query.trim()) return { items: [], next: null };
  const page = await (route === 'search'
    ? call('search.tasks', { query, cursor, limit })
    : call('tasks.list', { folder: route, agent, contact: contact?.id, label, cursor, limit }));
  return { ...page, items: page.items.map(rowOf) };
}

/** Fetches rows up to the limit of one bulk action. */
export async function fetchAllRows(source: Source): Promise<Row[]> {
  const rows: Row[] = [];
  let cursor: string | undefined;
  do {
    const { items, next } = await fetchRows(source, cursor, LIMITS.ownerPageSize);
    rows.push(...items);
    cursor = next ?? undefined;
  } while (cursor && rows.length < LIMITS.bulkTasks);
  return rows;
}

export interface Rows {
  /** Undefined until the first page arrives. */
  loaded: Row[] | undefined;
  /** The rows are for the current query, and no refetch is running. */
  isFresh: boolean;
  hasMore: boolean;
  /** Why a search can match nothing. */
  problem: string | undefined;
  loadMore: () => void;
}

type RowPage = Awaited<ReturnType<typeof fetchRows>>;

export function rowsQuery(
  source: Source,
): UseInfiniteQueryOptions<RowPage, Error, InfiniteData<RowPage>, QueryKey, string | undefined> {
  return {
    queryKey: ['rows', source],
    queryFn: ({ pageParam }) => fetchRows(source, pageParam),
    initialPageParam: undefined,
    getNextPageParam: (page) => page.next,
    placeholderData: source.route === 'search' ? keepPreviousData : undefined,
    meta: { topics: ['tasks'] },
  };
}

export function useRows(source: Source): Rows {
  const { data, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery(rowsQuery(source));
  // A task that changes between two pages' reads can come in both.
  const loaded = useMemo(
    () => data && [...new Map(data.pages.flatMap((page) => page.items).map((row) => [row.id, row])).values()],
    [data],
  );
  return {
    loaded,
    isFresh: !isFetching,
    hasMore: hasNextPage,
    problem: data?.pages[0]?.problem,
    loadMore: () => void fetchNextPage({ cancelRefetch: false }),
  };
}
