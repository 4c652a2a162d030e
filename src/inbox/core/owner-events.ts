import type { OwnerEvent, Topic } from '../../contract/events.ts';
import type { Clock } from '../../shared/clock.ts';
import type { TaskSummary } from '../../contract/tasks.ts';

const MIN_INTERVAL_MS = 100;
const MAX_INTERVAL_MS = 1000;
const INTERVAL_MS_PER_ARRIVAL = 4;
const MAX_TASK_IDS = 200;

/** A task that deserves a notification. */
export interface Arrival {
  seq: number;
  /** Its priority is high, or a program on this computer waits on it. */
  isUrgent: boolean;
}

/** What the owner's window and CLI are told. Call these after the commit. */
export interface OwnerEvents {
  changed(topic: Topic, taskId?: string): void;
  /** `summary` is read when the notification goes out, and returns null if the task no longer needs one. */
  arrived(summary: () => TaskSummary | null, isHigh?: boolean): void;
  /** Reports an arrival at once, even in quiet hours, whereas an event names only one of several. */
  noteArrival(arrival: Arrival): void;
  onArrival(listener: (arrival: Arrival) => void): void;
  emit(event: OwnerEvent): void;
  listen(listener: (event: OwnerEvent) => void): () => void;
  /** Drops every listener and what is waiting to go out, which would read a closed store. */
  close(): void;
}

/**
 * The first change goes out at once, and a burst at most ten times a second. A flood of mail is reported
 * once a second: nobody can read it, and redrawing the window and the tray would slow its intake.
 */
export function createOwnerEvents(clock: Clock): OwnerEvents {
  const listeners = new Set<(event: OwnerEvent) => void>();
  const arrivalListeners: ((arrival: Arrival) => void)[] = [];
  const topics = new Set<Topic>();
  const taskIds = new Set<string>();
  let arrivals = 0;
  let latestArrival: (() => TaskSummary | null) | undefined;
  let latestHigh: typeof latestArrival;
  let cancelFlush: (() => void) | undefined;
  let nextFlushAt = -Infinity;

  function emit(event: OwnerEvent): void {
    for (const listener of listeners) listener(event);
  }

  function flush(): void {
    const named = taskIds.size > MAX_TASK_IDS ? null : [...taskIds];
    const events: OwnerEvent[] = [{ type: 'changed', topics: [...topics], taskIds: named }];
    const latest = latestHigh?.() ?? latestArrival?.();
    if (latest) events.push({ type: 'arrived', count: arrivals, latest });
    nextFlushAt =
      clock.now() + Math.min(Math.max(MIN_INTERVAL_MS, arrivals * INTERVAL_MS_PER_ARRIVAL), MAX_INTERVAL_MS);
    reset();
    for (const event of events) emit(event);
  }

  function reset(): void {
    cancelFlush?.();
    cancelFlush = latestArrival = latestHigh = undefined;
    arrivals = 0;
    topics.clear();
    taskIds.clear();
  }

  function changed(topic: Topic, taskId?: string): void {
    if (listeners.size === 0) return;
    topics.add(topic);
    if (taskId !== undefined && taskIds.size <= MAX_TASK_IDS) taskIds.add(taskId);
    cancelFlush ??= clock.after(Math.min(nextFlushAt - clock.now(), MAX_INTERVAL_MS), flush);
  }

  return {
    changed,
    emit,
    close() {
      listeners.clear();
      reset();
    },
    onArrival: (listener) => void arrivalListeners.push(listener),
    noteArrival(arrival) {
      for (const listener of arrivalListeners) listener(arrival);
    },
    arrived(summary, isHigh) {
      if (listeners.size === 0) return;
      arrivals += 1;
      latestArrival = summary;
      if (isHigh) latestHigh = summary;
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
