import { formatBytes } from '../../../shared/limits.ts';
import { IntrayError } from '../../../shared/errors.ts';
import type { ResponseWriter } from '../http-types.ts';
import { HTTP_LIMITS } from '../../http-limits.ts';
import type { Caller } from '../../backend.ts';

/** Bounds the memory of large answers that their callers have yet to read. Only callers with unread answers are refused. */
export class ResponseBufferBudget {
  readonly #byQuotaKey = new Map<string, number>();
  #total = 0;

  /** Call this before the operation runs, so that a refused request has had no effect. */
  requireRoom({ quotaKey }: Caller): void {
    const own = this.#total > 0 && this.#byQuotaKey.get(quotaKey);
    if (!own || (own < HTTP_LIMITS.unreadPerKeyBytes && this.#total < HTTP_LIMITS.unreadAnswersBytes)) return;
    throw new IntrayError(
      'rate_limited',
      `${formatBytes(own)} of earlier answers are still unread. Read them or close their connections, then try again.`,
      { retryAfterSeconds: 5 },
    );
  }

  /** `written` has just been given to `reply`. */
  count({ quotaKey }: Caller, reply: ResponseWriter, written: string | Buffer): void {
    const bytes = written.length;
    if (bytes < HTTP_LIMITS.longStringBytes || !reply.onTaken) return;
    this.#add(quotaKey, bytes);
    reply.onTaken(() => this.#add(quotaKey, -bytes));
  }

  /** Counts an answer that is written a piece at a time, for as long as that takes. */
  async countWhile<Result>({ quotaKey }: Caller, writing: Promise<Result>): Promise<Result> {
    this.#add(quotaKey, HTTP_LIMITS.streamedAnswerBytes);
    return writing.finally(() => this.#add(quotaKey, -HTTP_LIMITS.streamedAnswerBytes));
  }

  #add(quotaKey: string, bytes: number): void {
    const own = (this.#byQuotaKey.get(quotaKey) ?? 0) + bytes;
    this.#total += bytes;
    if (own === 0) this.#byQuotaKey.delete(quotaKey);
    else this.#byQuotaKey.set(quotaKey, own);
  }
}
