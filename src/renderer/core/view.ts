import type { SearchHit } from '../../contract/search.ts';
import type { Folder, Seen, TaskSummary } from '../../contract/tasks.ts';

export type ListRoute = Exclude<Folder, 'inbox'> | 'search';
export const PAGE_ROUTES = [
  'contacts',
  'agents',
  'deliveries',
  'refusals',
  'activity',
  'settings',
  'guide',
] as const;
export type PageRoute = (typeof PAGE_ROUTES)[number];
export type Route = ListRoute | PageRoute;

export function isListRoute(route: Route): route is ListRoute {
  return !PAGE_ROUTES.some((page) => page === route);
}

/** One line of the list: a task, or in Requests a group of identical ones. */
export interface Row {
  /** Stays the same while the row's content changes. */
  id: string;
  task: TaskSummary;
  ids: string[];
  /** The version of each task of a group. */
  seen?: Seen;
  /** In a search, what matched and the entry that holds it. */
  hit?: Pick<SearchHit, 'passage' | 'entry'>;
}

export interface Filter {
  agent?: string;
  contact?: { id: string; name: string };
  /** Unlike the others, it ends when the owner goes to another folder. */
  label?: string | undefined;
}

/** What the window is showing. */
export interface View {
  route: Route;
  /** The section or record that a page shows, or the saved search that was opened, and the tab that it opens on. */
  section: string | null;
  tab?: string;
  query: string;
  filter: Filter;
  /** The task in the reading pane. */
  taskId: string | null;
  /** The owner chose this task, as opposed to its being selected by default, so it counts as read. */
  picked: boolean;
  /** In a narrow window, the reading pane covers the list. */
  reading: boolean;
  checked: ReadonlyMap<string, Row>;
}

export const FIRST_VIEW: View = {
  route: 'waiting',
  section: null,
  query: '',
  filter: {},
  taskId: null,
  picked: false,
  reading: false,
  checked: new Map(),
};
