import { IntrayError } from '../../shared/errors.ts';
import { untilWoken, type WakeSource } from '../../shared/until-woken.ts';
import type { Lifecycle } from './lifecycle.ts';

/** The owner API calls that are waiting for one kind of event. They are all woken when the inbox stops. */
export interface Waiters {
  isEmpty(): boolean;
  isStopping(): boolean;
  wakeAll(): void;
  /** As `untilWoken`. */
  wait(signal: AbortSignal | undefined, ...sources: WakeSource[]): Promise<void>;
}

export const shuttingDown = (): IntrayError =>
  new IntrayError('unavailable', 'Intray is shutting down.', { retryAfterSeconds: 5 });

export function createWaiters(lifecycle: Lifecycle): Waiters {
  const waiting = new Set<() => void>();
  let isStopping = false;

  function wakeAll(): void {
    for (const wake of waiting) wake();
  }
  lifecycle.onStop(() => {
    isStopping = true;
    wakeAll();
  });

  return {
    wakeAll,
    isEmpty: () => waiting.size === 0,
    isStopping: () => isStopping,
    wait: (signal, ...sources) => untilWoken(waiting, signal, ...sources),
  };
}
