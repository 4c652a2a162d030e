import type { IntrayError } from '../../../shared/errors.ts';
import type { TaskSnapshot, TaskUpdate } from '../../model/a2a-types.ts';
import type { Caller } from '../auth/authorize.ts';
import type { ResponseBufferBudget } from '../limits/response-buffer-budget.ts';
import type { Backend, RequestContext, Watcher } from '../../backend.ts';
import type { Codec } from '../../codecs/codec.ts';
import type { FilePlaceholders } from '../../codecs/file-placeholders.ts';
import type { Framing } from '../error-responses.ts';
import type { ResponseWriter } from '../http-types.ts';

/** A request that stays open, with what is needed to answer it later. */
export interface OpenRequest {
  backend: Backend;
  caller: Caller;
  /** With an empty body. */
  call: RequestContext;
  codec: Codec;
  framing: Framing;
  placeholders: FilePlaceholders;
  unread: ResponseBufferBudget;
  reply: ResponseWriter;
}

/** A stream or a wait: it watches one task until it is done, its caller goes, or it is turned away. */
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
  /** Ends it with this as its last word. */
  abstract refuse(refusal: IntrayError): void;
  /** Ends it early, as well as can be. */
  abstract finish(): void;

  async watch(taskId: string, historyLength: number | undefined): Promise<void> {
    const { backend, call, reply } = this.request;
    reply.onGone(() => this.stop());
    try {
      this.#unwatch = await backend.watch(call, taskId, this, historyLength);
    } catch (error) {
      if (this.stop()) throw error;
    }
    if (this.isDone) this.#unwatch?.();
  }

  /** True the first time, when the caller of this method gets to end the answer. */
  protected stop(): boolean {
    if (this.isDone) return false;
    this.isDone = true;
    this.#unwatch?.();
    this.#onDone(this);
    return true;
  }
}
