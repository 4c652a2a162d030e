import { formatBytes } from '../../contract/limits.ts';
import { Refusal } from '../../contract/refusal.ts';
import type { Reply } from '../exchange.ts';
import { WIRE_LIMITS } from '../limits.ts';
import type { Caller } from './admit.ts';

/** Bounds the memory of large answers that their callers have yet to read. Only those who are behind are refused. */
export class UnreadAnswers {
  readonly #byBudget = new Map<string, number>();
  #total = 0;

  /** Comes before a request does anything, so that what is refused has not happened. */
  requireRoom({ budget }: Caller): void {
    const own = this.#total > 0 && this.#byBudget.get(budget);
    if (!own || (own < WIRE_LIMITS.unreadPerKeyBytes && this.#total < WIRE_LIMITS.unreadAnswersBytes)) return;
    throw new Refusal(
      'rate_limited',
      `${formatBytes(own)} of earlier answers are still unread. Read them or close their connections, then try again.`,
      { retryAfterSeconds: 5 },
    );
  }

  /** `written` has just been given to `reply`. */
  count({ budget }: Caller, reply: Reply, written: string | Buffer): void {
    const bytes = written.length;
    if (bytes < WIRE_LIMITS.longStringBytes || !reply.onTaken) return;
    this.#add(budget, bytes);
    reply.onTaken(() => this.#add(budget, -bytes));
  }

  #add(budget: string, bytes: number): void {
    const own = (this.#byBudget.get(budget) ?? 0) + bytes;
    this.#total += bytes;
    if (own === 0) this.#byBudget.delete(budget);
    else this.#byBudget.set(budget, own);
  }
}
