import { LIMITS } from '../../../shared/limits.ts';
import { IntrayError } from '../../../shared/errors.ts';
import type { Clock } from '../../../shared/clock.ts';
import type { Caller } from '../../backend.ts';
import { asSenderOf, denialReason } from '../auth/authorize.ts';
import type { DirectoryIndex } from '../auth/directory-index.ts';
import type { Result, Stream, Wait } from '../operation-types.ts';
import { EventStream } from './event-stream.ts';
import type { Subscription, OpenRequest } from './subscription.ts';
import { BlockingWait } from './blocking-wait.ts';
import { shareOf } from '../../model/strangers.ts';
import { hasShare } from '../auth/strangers.ts';

/** One owner's open streams and waits, and the directory that authorizes them. */
interface TenantSubscriptions {
  directoryIndex: DirectoryIndex;
  subscriptions: Set<Subscription>;
  leave(this: void, subscription: Subscription): void;
}

/** Each limit on open streams that the caller is under, by the key that it is counted under. */
function streamLimits(caller: Caller): [key: string, limit: number][] {
  if (!hasShare(caller))
    return [[caller.quotaKey, caller.hasOwnLimits ? LIMITS.streamsPerTask : LIMITS.streamsPerKey]];
  return [
    [caller.quotaKey, shareOf(LIMITS.anonymousConnections)],
    [caller.rateKey, LIMITS.anonymousConnections],
  ];
}

/** A contact's waits are bounded by its rate. Anonymous ones count as streams. */
function takesSlot(subscription: Subscription): boolean {
  return subscription instanceof EventStream || subscription.request.context.contact.kind === 'anonymous';
}

/** Every open stream and wait, with one timer for all that runs only while there are any. */
export class SubscriptionRegistry {
  readonly #clock: Clock;
  /** By the owner's id secret, which outlasts a change of handle. */
  readonly #tenants = new Map<string, TenantSubscriptions>();
  readonly #slotsTaken = new Map<string, number>();
  #cancelHeartbeat: (() => void) | null = null;
  #isClosed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Reserves a slot while `prepare` runs, so that a message is never stored and then denied its stream. */
  async withStreamSlot<Value>(caller: Caller, prepare: () => Promise<Value>): Promise<Value> {
    const limit = this.#limitReached(caller);
    if (limit) {
      const whose = caller.contact.kind === 'anonymous' ? 'Callers with no key share' : 'One key may have';
      const message = `${whose} ${limit} open streams. Close one, or use GetTask or a webhook.`;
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
    { historyLength, isSubscription }: Stream,
  ): Promise<void> {
    const stream = this.#join(
      directoryIndex,
      request,
      (leave) => new EventStream(request, leave, isSubscription),
    );
    await stream.watch(historyLength);
    if (this.#isClosed) stream.finish();
  }

  /** Null when the caller went away. */
  async wait(directoryIndex: DirectoryIndex, request: OpenRequest, wait: Wait): Promise<Result | null> {
    const { context } = request;
    if (!this.#isClosed && (context.contact.kind !== 'anonymous' || !this.#limitReached(context))) {
      const blocking = this.#join(directoryIndex, request, (leave) => new BlockingWait(request, leave));
      await blocking.watch(0);
      const cancel = this.#clock.after(Math.min(wait.waitMs, LIMITS.longestWaitMs), () => blocking.finish());
      const ending = await blocking.ended;
      cancel();
      if (ending === 'gone') return null;
      if (ending !== 'answer') throw ending;
    }
    const task = await context.tenant.backend.getTask(context, wait.taskId, wait.historyLength);
    return { kind: wait.resultKind, task };
  }

  /** Closes what a changed directory no longer authorizes. `indexOf` runs only if the owner has subscriptions. */
  review(idSecret: string, indexOf: () => DirectoryIndex): void {
    const tenant = this.#tenants.get(idSecret);
    if (!tenant) return;
    tenant.directoryIndex = indexOf();
    this.#closeDenied(tenant);
  }

  close(): void {
    this.#isClosed = true;
    for (const { subscriptions } of this.#tenants.values())
      for (const subscription of subscriptions) subscription.finish();
  }

  #join<Kind extends Subscription>(
    directoryIndex: DirectoryIndex,
    request: OpenRequest,
    create: (leave: TenantSubscriptions['leave']) => Kind,
  ): Kind {
    const error = this.#denialOf(request, directoryIndex);
    if (error) throw error;
    const tenant = this.#tenants.get(directoryIndex.directory.idSecret) ?? this.#addTenant(directoryIndex);
    const subscription = create(tenant.leave);
    tenant.directoryIndex = directoryIndex;
    tenant.subscriptions.add(subscription);
    if (takesSlot(subscription)) this.#count(request.context, 1);
    this.#scheduleHeartbeat();
    return subscription;
  }

  #addTenant(directoryIndex: DirectoryIndex): TenantSubscriptions {
    const { idSecret } = directoryIndex.directory;
    const subscriptions = new Set<Subscription>();
    const leave = (subscription: Subscription): void => {
      subscriptions.delete(subscription);
      if (takesSlot(subscription)) this.#count(subscription.request.context, -1);
      if (subscriptions.size === 0) this.#tenants.delete(idSecret);
      this.#scheduleHeartbeat();
    };
    const tenant = { directoryIndex, subscriptions, leave };
    this.#tenants.set(idSecret, tenant);
    return tenant;
  }

  #denialOf({ context, taskId }: OpenRequest, directoryIndex: DirectoryIndex): IntrayError | null {
    return denialReason(asSenderOf(taskId, context, directoryIndex), directoryIndex, this.#clock.now());
  }

  #closeDenied({ subscriptions, directoryIndex }: TenantSubscriptions): void {
    for (const subscription of subscriptions) {
      const error = this.#denialOf(subscription.request, directoryIndex);
      if (error) subscription.refuse(error);
    }
  }

  #scheduleHeartbeat(): void {
    if (this.#tenants.size > 0) {
      this.#cancelHeartbeat ??= this.#clock.after(LIMITS.streamHeartbeatMs, () => this.#heartbeat());
      return;
    }
    this.#cancelHeartbeat?.();
    this.#cancelHeartbeat = null;
  }

  #heartbeat(): void {
    this.#cancelHeartbeat = null;
    for (const tenant of this.#tenants.values()) {
      this.#closeDenied(tenant);
      for (const subscription of tenant.subscriptions)
        if (subscription instanceof EventStream) subscription.heartbeat();
    }
    this.#scheduleHeartbeat();
  }

  #limitReached(caller: Caller): number | undefined {
    return streamLimits(caller).find(([key, limit]) => (this.#slotsTaken.get(key) ?? 0) >= limit)?.[1];
  }

  #count(caller: Caller, change: number): void {
    for (const [key] of streamLimits(caller)) {
      const taken = (this.#slotsTaken.get(key) ?? 0) + change;
      if (taken === 0) this.#slotsTaken.delete(key);
      else this.#slotsTaken.set(key, taken);
    }
  }
}
