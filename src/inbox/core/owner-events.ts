import type { OwnerEvent, Topic } from '../../contract/events.ts';
import type { Clock } from '../../shared/clock.ts';
import type { TaskSummary } from '../../contract/tasks.ts';

const QUIET_MS = 100;
const LONGEST_QUIET_MS = 1000;
const QUIET_MS_AN_ARRIVAL = 4;
const MOST_IDS_NAMED = 200;

/** What the owner's window and CLI are told. Call these after the commit. */
export interface OwnerEvents {
  changed(topic: Topic, taskId?: string): void;
  /** `summary` is read when the notice goes out, and gives null if the task should no longer raise one. */
  arrived(summary: () => TaskSummary | null): void;
  emit(event: OwnerEvent): void;
  listen(listener: (event: OwnerEvent) => void): () => void;
  /** Drops every listener and what is waiting to go out, which would read a closed store. */
  close(): void;
}

/**
 * The first change goes out at once, and a burst at most ten times a second. A torrent of mail goes out
 * once a second: nobody can read it, and redrawing the window and the tray would slow its intake.
 */
export function createOwnerEvents(clock: Clock): OwnerEvents {
  const listeners = new Set<(event: OwnerEvent) => void>();
  const topics = new Set<Topic>();
  const taskIds = new Set<string>();
  let arrivals = 0;
  let latestArrival: (() => TaskSummary | null) | undefined;
  let cancelFlush: (() => void) | undefined;
  let quietUntil = -Infinity;

  function emit(event: OwnerEvent): void {
    for (const listener of listeners) listener(event);
  }

  function flush(): void {
    const named = taskIds.size > MOST_IDS_NAMED ? null : [...taskIds];
    const events: OwnerEvent[] = [{ type: 'changed', topics: [...topics], taskIds: named }];
    const latest = latestArrival?.();
    if (latest) events.push({ type: 'arrived', count: arrivals, latest });
    quietUntil = clock.now() + Math.min(Math.max(QUIET_MS, arrivals * QUIET_MS_AN_ARRIVAL), LONGEST_QUIET_MS);
    reset();
    for (const event of events) emit(event);
  }

  function reset(): void {
    cancelFlush?.();
    cancelFlush = latestArrival = undefined;
    arrivals = 0;
    topics.clear();
    taskIds.clear();
  }

  function changed(topic: Topic, taskId?: string): void {
    if (listeners.size === 0) return;
    topics.add(topic);
    if (taskId !== undefined && taskIds.size <= MOST_IDS_NAMED) taskIds.add(taskId);
    cancelFlush ??= clock.after(Math.min(quietUntil - clock.now(), LONGEST_QUIET_MS), flush);
  }

  return {
    changed,
    emit,
    close() {
      listeners.clear();
      reset();
    },
    arrived(summary) {
      if (listeners.size === 0) return;
      arrivals += 1;
      latestArrival = summary;
      changed('tasks');
    },
    listen(listener) {
      listeners.add(listener);
      return () => {
        listeners.delete(listener);
        if (listeners.size === 0) reset();
      };
    },
  };
}
