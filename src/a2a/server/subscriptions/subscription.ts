import type { IntrayError } from '../../../shared/errors.ts';
import type { TaskSnapshot, TaskUpdate } from '../../model/a2a-types.ts';
import type { ResponseBufferBudget } from '../limits/response-buffer-budget.ts';
import type { RequestContext, Watcher } from '../../backend.ts';
import type { Framing } from '../error-responses.ts';
import type { ResponseWriter } from '../http-types.ts';

/** A request that stays open, with what is needed to answer it later. */
export interface OpenRequest {
  context: RequestContext;
  taskId: string;
  framing: Framing;
  unread: ResponseBufferBudget;
  reply: ResponseWriter;
}

/** A stream or a wait: it watches one task until it is done, its caller goes, or its caller is no longer authorized. */
export abstract class Subscription implements Watcher {
  readonly request: OpenRequest;
  protected isDone = false;
  readonly #onDone: (subscription: Subscription) => void;
  #unwatch: (() => void) | null = null;

  constructor(request: OpenRequest, onDone: (subscription: Subscription) => void) {
    this.request = request;
    this.#onDone = onDone;
  }

  abstract task(snapshot: TaskSnapshot): void;
  abstract update(update: TaskUpdate): void;
  /** Sends this error and closes. */
  abstract refuse(error: IntrayError): void;
  /** Closes now. A blocking call returns the current task. */
  abstract finish(): void;

  async watch(historyLength: number | undefined): Promise<void> {
    const { context, taskId, reply } = this.request;
    reply.onGone(() => this.stop());
    try {
      this.#unwatch = await context.tenant.backend.watch(context, taskId, this, historyLength);
    } catch (error) {
      if (this.stop()) throw error;
    }
    if (this.isDone) this.#unwatch?.();
  }

  /** Returns true only the first time, so that the response is ended once. */
  protected stop(): boolean {
    if (this.isDone) return false;
    this.isDone = true;
    this.#unwatch?.();
    this.#onDone(this);
    return true;
  }
}
