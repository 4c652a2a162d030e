import { LIMITS } from '../../../shared/limits.ts';
import { IntrayError } from '../../../shared/errors.ts';
import type { Clock } from '../../../shared/clock.ts';
import { type Caller, denialReason } from '../auth/authorize.ts';
import type { DirectoryIndex } from '../auth/directory-index.ts';
import type { Result, Stream, Wait } from '../operation-types.ts';
import { EventStream } from './event-stream.ts';
import type { Subscription, OpenRequest } from './subscription.ts';
import { BlockingWait } from './blocking-wait.ts';

/** One owner's open streams and waits, and the roster that they are judged by. */
interface TenantSubscriptions {
  directoryIndex: DirectoryIndex;
  subscriptions: Set<Subscription>;
  leave(this: void, subscription: Subscription): void;
}

function streamLimit({ contact }: Caller): number {
  return contact.kind === 'anonymous' ? LIMITS.anonymousConnections : LIMITS.streamsPerKey;
}

/** A contact's waits are bounded by its rate. Anonymous ones count as streams. */
function takesPlace(subscription: Subscription): boolean {
  return subscription instanceof EventStream || subscription.request.caller.contact.kind === 'anonymous';
}

/** Every open stream and wait, with one timer for all that runs only while there are any. */
export class SubscriptionRegistry {
  readonly #clock: Clock;
  /** By the owner's id secret, which outlasts a change of handle. */
  readonly #audiences = new Map<string, TenantSubscriptions>();
  readonly #placesTaken = new Map<string, number>();
  #cancelBeat: (() => void) | null = null;
  #isClosed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Keeps a place while `prepare` runs, so that a message is never stored and then denied its stream. */
  async withStreamSlot<Value>(caller: Caller, prepare: () => Promise<Value>): Promise<Value> {
    if (!this.#hasPlace(caller)) {
      const whose = caller.contact.kind === 'anonymous' ? 'Callers with no key share' : 'One key may have';
      const message = `${whose} ${streamLimit(caller)} open streams. Close one, or use GetTask or a webhook.`;
      throw new IntrayError('rate_limited', message);
    }
    this.#count(caller, 1);
    try {
      return await prepare();
    } finally {
      this.#count(caller, -1);
    }
  }

  async stream(
    directoryIndex: DirectoryIndex,
    request: OpenRequest,
    { taskId, historyLength, isSubscription }: Stream,
  ): Promise<void> {
    const stream = this.#join(
      directoryIndex,
      request,
      (leave) => new EventStream(request, leave, isSubscription),
    );
    await stream.watch(taskId, historyLength);
    if (this.#isClosed) stream.finish();
  }

  /** Null when the caller went away. */
  async wait(directoryIndex: DirectoryIndex, request: OpenRequest, wait: Wait): Promise<Result | null> {
    const { backend, call, caller, codec } = request;
    if (!this.#isClosed && (caller.contact.kind !== 'anonymous' || this.#hasPlace(caller))) {
      const waiter = this.#join(directoryIndex, request, (leave) => new BlockingWait(request, leave));
      await waiter.watch(wait.taskId, 0);
      const cancel = this.#clock.after(Math.min(wait.waitMs, LIMITS.longestWaitMs), () => waiter.finish());
      const ending = await waiter.ended;
      cancel();
      if (ending === 'gone') return null;
      if (ending !== 'answer') throw ending;
    }
    return wait.answer(await backend.getTask(call, wait.taskId, wait.historyLength), codec);
  }

  /** `rosterOf` runs only if the owner has followers. */
  review(idSecret: string, indexOf: () => DirectoryIndex): void {
    const audience = this.#audiences.get(idSecret);
    if (!audience) return;
    audience.directoryIndex = indexOf();
    this.#turnAway(audience);
  }

  close(): void {
    this.#isClosed = true;
    for (const { subscriptions } of this.#audiences.values())
      for (const subscription of subscriptions) subscription.finish();
  }

  #join<Kind extends Subscription>(
    directoryIndex: DirectoryIndex,
    { caller }: OpenRequest,
    create: (leave: TenantSubscriptions['leave']) => Kind,
  ): Kind {
    const objection = denialReason(caller, directoryIndex, this.#clock.now());
    if (objection) throw objection;
    const audience =
      this.#audiences.get(directoryIndex.directory.idSecret) ?? this.#openAudience(directoryIndex);
    const subscription = create(audience.leave);
    audience.directoryIndex = directoryIndex;
    audience.subscriptions.add(subscription);
    if (takesPlace(subscription)) this.#count(caller, 1);
    this.#keepBeating();
    return subscription;
  }

  #openAudience(directoryIndex: DirectoryIndex): TenantSubscriptions {
    const { idSecret } = directoryIndex.directory;
    const subscriptions = new Set<Subscription>();
    const leave = (subscription: Subscription): void => {
      subscriptions.delete(subscription);
      if (takesPlace(subscription)) this.#count(subscription.request.caller, -1);
      if (subscriptions.size === 0) this.#audiences.delete(idSecret);
      this.#keepBeating();
    };
    const audience = { directoryIndex, subscriptions, leave };
    this.#audiences.set(idSecret, audience);
    return audience;
  }

  #turnAway({ subscriptions, directoryIndex }: TenantSubscriptions): void {
    const now = this.#clock.now();
    for (const subscription of subscriptions) {
      const objection = denialReason(subscription.request.caller, directoryIndex, now);
      if (objection) subscription.refuse(objection);
    }
  }

  #keepBeating(): void {
    if (this.#audiences.size > 0) {
      this.#cancelBeat ??= this.#clock.after(LIMITS.streamHeartbeatMs, () => this.#beat());
      return;
    }
    this.#cancelBeat?.();
    this.#cancelBeat = null;
  }

  #beat(): void {
    this.#cancelBeat = null;
    for (const audience of this.#audiences.values()) {
      this.#turnAway(audience);
      for (const subscription of audience.subscriptions)
        if (subscription instanceof EventStream) subscription.heartbeat();
    }
    this.#keepBeating();
  }

  #hasPlace(caller: Caller): boolean {
    return (this.#placesTaken.get(caller.quotaKey) ?? 0) < streamLimit(caller);
  }

  #count({ quotaKey }: Caller, change: number): void {
    const taken = (this.#placesTaken.get(quotaKey) ?? 0) + change;
    if (taken === 0) this.#placesTaken.delete(quotaKey);
    else this.#placesTaken.set(quotaKey, taken);
  }
}
