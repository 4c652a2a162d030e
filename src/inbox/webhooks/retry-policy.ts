// Decides a delivery's state and next attempt from the result of the last one.
import { LIMITS } from '../../shared/limits.ts';
import { DAY, MINUTE, SECOND } from '../../shared/clock.ts';
import type { Attempt } from '../../contract/webhooks.ts';
import { withJitter } from '../../shared/backoff.ts';
import { attemptsOf, type DeliveryRow } from './rows.ts';

const ATTEMPTS_LOGGED = 50;
/** Retry-After may shorten only this many delays. Otherwise a receiver could use up every retry in seconds. */
const DELAYS_A_RECEIVER_MAY_SHORTEN = 2;
/** After this long, offline attempts count as failures: broken DNS for a host looks like being offline for ever. */
const LONGEST_OFFLINE_MS = 30 * DAY;

export interface AttemptResult {
  /** `offline`: the request never left this machine. `withheld`: its contact is blocked or its key revoked. */
  kind: 'delivered' | 'failed' | 'offline' | 'withheld';
  attempt: Attempt;
  retryAfterMs?: number;
  /** No connection was made, so the receiver has learnt nothing. */
  isUnsent?: boolean;
  /** For an offline attempt, the time by the steady clock, so that a jump does not use up the retries. */
  steadyAt?: number;
}

type Update = Partial<DeliveryRow>;

const DEAD: Update = { state: 'dead', nextAttemptAt: null };

function afterFailure({ attemptCount }: DeliveryRow, { retryAfterMs }: AttemptResult, now: number): Update {
  const scheduledDelay = LIMITS.webhookRetryDelaysMs[attemptCount];
  if (scheduledDelay === undefined) return { ...DEAD, attemptCount: attemptCount + 1 };
  const delay =
    retryAfterMs !== undefined && attemptCount < DELAYS_A_RECEIVER_MAY_SHORTEN
      ? retryAfterMs
      : Math.max(withJitter(scheduledDelay), retryAfterMs ?? 0);
  return { attemptCount: attemptCount + 1, nextAttemptAt: now + delay };
}

function nextFor(delivery: DeliveryRow, result: AttemptResult, now: number, isScheduled: boolean): Update {
  if (result.kind === 'delivered') return { state: 'delivered', nextAttemptAt: null };
  // Manual retries do not count towards the limit.
  if (!isScheduled || delivery.state !== 'pending') return {};
  if (result.kind === 'withheld') return DEAD;
  if (result.kind === 'failed') return afterFailure(delivery, result, now);
  const offlineSince = delivery.offlineSince ?? now;
  if ((result.steadyAt ?? now) - offlineSince > LONGEST_OFFLINE_MS)
    return { ...afterFailure(delivery, result, now), offlineSince };
  const delay = Math.min(Math.max(now - offlineSince, 15 * SECOND), 15 * MINUTE);
  return { offlineSince, nextAttemptAt: now + withJitter(delay) };
}

export function afterAttempt(
  delivery: DeliveryRow,
  result: AttemptResult,
  now: number,
  isScheduled: boolean,
): DeliveryRow {
  const earlier = attemptsOf(delivery);
  const isStillOffline = result.kind === 'offline' && delivery.offlineSince !== null;
  // Consecutive offline attempts share one entry in the log.
  if (isStillOffline) earlier.pop();
  return {
    ...delivery,
    offlineSince: isStillOffline ? delivery.offlineSince : null,
    ...nextFor(delivery, result, now, isScheduled),
    attempts: JSON.stringify([...earlier, result.attempt].slice(-ATTEMPTS_LOGGED)),
  };
}
