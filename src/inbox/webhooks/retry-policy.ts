// What an attempt's outcome makes of its delivery.
import { LIMITS } from '../../shared/limits.ts';
import { DAY, MINUTE, SECOND } from '../../shared/clock.ts';
import type { Attempt } from '../../contract/webhooks.ts';
import { withJitter } from '../../shared/backoff.ts';
import { attemptsOf, type DeliveryRow } from './rows.ts';

const ATTEMPTS_LOGGED = 50;
/** A receiver may ask to be tried sooner than these first rungs. Past them it could use up the ladder in seconds. */
const RUNGS_A_RECEIVER_MAY_SHORTEN = 2;
/** A name whose own servers are broken looks like being offline for ever. */
const LONGEST_OFFLINE_MS = 30 * DAY;

export interface AttemptResult {
  /** `offline` never left this machine. `withheld` was not sent, and will not be unless someone asks. */
  kind: 'delivered' | 'failed' | 'offline' | 'withheld';
  attempt: Attempt;
  retryAfterMs?: number;
}

type Next = Partial<DeliveryRow>;

const DEAD: Next = { state: 'dead', nextAttemptAt: null };

function nextRung({ spent }: DeliveryRow, { retryAfterMs }: AttemptResult, now: number): Next {
  const rung = LIMITS.webhookRetryDelaysMs[spent];
  if (rung === undefined) return { ...DEAD, spent: spent + 1 };
  const delay =
    retryAfterMs !== undefined && spent < RUNGS_A_RECEIVER_MAY_SHORTEN
      ? retryAfterMs
      : Math.max(withJitter(rung), retryAfterMs ?? 0);
  return { spent: spent + 1, nextAttemptAt: now + delay };
}

function nextFor(delivery: DeliveryRow, outcome: AttemptResult, now: number, isScheduled: boolean): Next {
  if (outcome.kind === 'delivered') return { state: 'delivered', nextAttemptAt: null };
  // The owner's own tries come on top of the ladder, so impatience never makes a dead letter.
  if (!isScheduled || delivery.state !== 'pending') return {};
  if (outcome.kind === 'withheld') return DEAD;
  if (outcome.kind === 'failed') return nextRung(delivery, outcome, now);
  const offlineSince = delivery.offlineSince ?? now;
  if (now - offlineSince > LONGEST_OFFLINE_MS) return { ...nextRung(delivery, outcome, now), offlineSince };
  const delay = Math.min(Math.max(now - offlineSince, 15 * SECOND), 15 * MINUTE);
  return { offlineSince, nextAttemptAt: now + withJitter(delay) };
}

export function afterAttempt(
  delivery: DeliveryRow,
  outcome: AttemptResult,
  now: number,
  isScheduled: boolean,
): DeliveryRow {
  const earlier = attemptsOf(delivery);
  const isStillOffline = outcome.kind === 'offline' && delivery.offlineSince !== null;
  // A run of offline tries is one line of the log.
  if (isStillOffline) earlier.pop();
  return {
    ...delivery,
    offlineSince: isStillOffline ? delivery.offlineSince : null,
    ...nextFor(delivery, outcome, now, isScheduled),
    attempts: JSON.stringify([...earlier, outcome.attempt].slice(-ATTEMPTS_LOGGED)),
  };
}
