import type { Query, QueryClient } from '@tanstack/react-query';
import type { Topic } from '../../contract/events.ts';

const SHORTEST_REST_MS = 50;
const LONGEST_REST_MS = 1000;

/** Counting a saved search may mean reading a whole inbox, so nothing else waits for that. */
export const mayBeSlow = ({ queryKey }: Query): boolean => queryKey[0] === 'searches.counts';

/**
 * Refetches what is on screen when the service says that it changed. The first change shows at once.
 * While changes keep coming the delay between refetches grows, so that an open window does not slow intake.
 */
function follow(queries: QueryClient, isFollowed: (query: Query) => boolean): void {
  let changed = new Set<Topic>();
  let refreshing = false;

  async function refresh(): Promise<void> {
    if (refreshing) return;
    refreshing = true;
    for (let rest = SHORTEST_REST_MS; changed.size > 0 && !document.hidden; rest *= 2) {
      const topics = changed;
      changed = new Set();
      await queries.invalidateQueries({
        predicate: (query) =>
          isFollowed(query) && (query.meta?.topics.some((topic) => topics.has(topic)) ?? false),
      });
      await new Promise((resolve) => setTimeout(resolve, Math.min(rest, LONGEST_REST_MS)));
    }
    refreshing = false;
  }

  window.intray.listen((event) => {
    if (event.type !== 'changed') return;
    for (const topic of event.topics) changed.add(topic);
    void refresh();
  });
  document.addEventListener('visibilitychange', () => void refresh());
}

export function followChanges(queries: QueryClient): void {
  follow(queries, (query) => !mayBeSlow(query));
  follow(queries, mayBeSlow);
}
