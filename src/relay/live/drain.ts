// Delivers held mail to a connected laptop: each sender's queue in order, and the anonymous queue last.
import { backoff } from '../../shared/backoff.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import { rpcCall } from '../../tunnel/transport/rpc.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { mailAnswer } from '../../tunnel/protocol.ts';
import { amountIn, heldIn } from '../away/held-amounts.ts';
import type { RelayContext } from '../context.ts';
import { ANONYMOUS_QUEUE, mailPrefix } from '../store/store-keys.ts';
import { type Entry, mapConcurrently } from '../store/store.ts';
import { deleteBatch, offerOf, readBatch, sweepChunks } from './mail-batch.ts';

const QUEUES_AT_ONCE = 4;
/**
 * How long a new request waits for its sender's queue to empty. With no wait, a busy sender would never leave the
 * away path.
 */
const CATCH_UP_MS = 250;
const RETRY = { firstMs: SECOND, longestMs: MINUTE, jitter: [0.9, 1] } as const;

interface SenderQueue {
  /** How many requests it held when last read. */
  count: number;
  hasNewMail: boolean;
  isBusy: boolean;
  failures: number;
  /** Set while it waits to be tried again. */
  cancelRetry?: () => void;
  emptied: PromiseWithResolvers<boolean>;
  /** Each waits for the requests that were held when it began. `left` is counted at the next batch. */
  handOvers: Set<{ left?: number; end(isStuck: boolean): void }>;
}

export class Drain {
  readonly #context: RelayContext;
  readonly #multiplexer: Multiplexer;
  readonly #handle: string;
  readonly #ownerId: string;
  readonly #prefix: string;
  readonly #queues = new Map<string, SenderQueue>();
  #cancelSweep: (() => void) | undefined;
  #isStarted = false;
  #busy = 0;
  /** Requests delivered since the drain was last idle; null while it is idle. */
  #done: number | null = null;
  #becameIdle: PromiseWithResolvers<void> | undefined;

  constructor(context: RelayContext, multiplexer: Multiplexer, handle: string, ownerId: string) {
    this.#context = context;
    this.#multiplexer = multiplexer;
    this.#handle = handle;
    this.#ownerId = ownerId;
    this.#prefix = mailPrefix(ownerId);
  }

  get hasMail(): boolean {
    return this.#queues.size > 0;
  }

  get waiting(): number {
    return [...this.#queues.values()].reduce((sum, queue) => sum + Math.max(queue.count, 0), 0);
  }

  async start(): Promise<void> {
    await this.findMail();
    this.#isStarted = true;
    if (!this.#multiplexer.closed) this.#cancelSweep ??= sweepChunks(this.#context, this.#ownerId);
    // The laptop is about to hear that mail is waiting, so it must get the closing empty batch even if another
    // node deletes that mail first.
    if (this.hasMail) this.#done = 0;
    this.#advance();
  }

  /** Finds all held mail, and tries every queue now. */
  async findMail(): Promise<void> {
    const { store } = this.#context;
    await mapConcurrently(await store.queues(this.#prefix), async (storeKey) => {
      const { count } = await heldIn(store, storeKey);
      const queue = this.#mark(storeKey.slice(this.#prefix.length));
      queue.count = count;
      queue.cancelRetry?.();
      queue.cancelRetry = undefined;
    });
    this.#advance();
  }

  add(name: string): void {
    this.#mark(name);
    this.#advance();
  }

  /** Whether a live request from this sender can be forwarded without overtaking held mail. */
  async isClear(name: string): Promise<boolean> {
    const queue = this.#queues.get(name);
    if (!queue) return true;
    if (queue.cancelRetry) return false;
    const late = Promise.withResolvers<boolean>();
    const cancel = this.#context.clock.after(CATCH_UP_MS, () => late.resolve(false));
    return Promise.race([queue.emptied.promise, late.promise]).finally(cancel);
  }

  /** Resolves once what these queues hold now has been delivered, whatever comes after it. Gives those that are stuck. */
  async handOver(names = [...this.#queues.keys()]): Promise<Set<string>> {
    const stuck = new Set<string>();
    const waits = names.map(async (name) => {
      const queue = this.#queues.get(name);
      if (!queue) return;
      if (queue.cancelRetry || (await new Promise<boolean>((end) => queue.handOvers.add({ end }))))
        stuck.add(name);
    });
    this.#advance();
    await Promise.all(waits);
    return stuck;
  }

  /** Resolves once every queue is empty or waiting to be retried. */
  async idle(): Promise<void> {
    if (this.#busy > 0) await (this.#becameIdle ??= Promise.withResolvers()).promise;
  }

  close(): void {
    this.#cancelSweep?.();
    for (const queue of this.#queues.values()) queue.cancelRetry?.();
  }

  #mark(name: string): SenderQueue {
    let queue = this.#queues.get(name);
    if (!queue) {
      queue = {
        count: 0,
        hasNewMail: true,
        isBusy: false,
        failures: 0,
        emptied: Promise.withResolvers(),
        handOvers: new Set(),
      };
      this.#queues.set(name, queue);
    }
    queue.hasNewMail = true;
    return queue;
  }

  #advance(): void {
    if (this.#isStarted && !this.#multiplexer.closed) {
      const due = [...this.#queues].filter(([, queue]) => !queue.cancelRetry);
      const contacts = due.filter(([name]) => name !== ANONYMOUS_QUEUE);
      // Contacts who keep writing must not hold up anonymous mail that the laptop is waiting for.
      const awaited = due.filter(([, queue]) => queue.handOvers.size > 0);
      const isOnlyAnonymousAwaited = awaited.length === 1 && awaited[0]?.[0] === ANONYMOUS_QUEUE;
      for (const [name, queue] of contacts.length > 0 && !isOnlyAnonymousAwaited ? contacts : due)
        if (!queue.isBusy && this.#busy < QUEUES_AT_ONCE) void this.#work(name, queue);
    }
    if (this.#busy > 0) return;
    if (this.#done !== null) this.#offer([]).catch(() => {});
    this.#done = null;
    this.#becameIdle?.resolve();
    this.#becameIdle = undefined;
  }

  async #work(name: string, queue: SenderQueue): Promise<void> {
    const { clock, router } = this.#context;
    queue.isBusy = true;
    queue.hasNewMail = false;
    this.#busy++;
    const outcome = await this.#deliverBatch(name, queue);
    queue.isBusy = false;
    this.#busy--;
    for (const handOver of queue.handOvers) {
      const isDone = (handOver.left ?? 1) <= 0 || (outcome === 'empty' && !queue.hasNewMail);
      if (!isDone && outcome !== 'stuck') continue;
      queue.handOvers.delete(handOver);
      handOver.end(!isDone);
    }
    // Re-inserting moves the queue to the end of the map, so that a long queue cannot starve the others.
    this.#queues.delete(name);
    if (outcome === 'empty' && !queue.hasNewMail) {
      queue.emptied.resolve(true);
      router.announce(this.#handle);
    } else this.#queues.set(name, queue);
    queue.failures = outcome === 'stuck' ? queue.failures + 1 : 0;
    if (outcome === 'stuck' && !this.#multiplexer.closed)
      queue.cancelRetry = clock.after(backoff(queue.failures - 1, RETRY), () => {
        queue.cancelRetry = undefined;
        this.#advance();
      });
    this.#advance();
  }

  async #deliverBatch(name: string, queue: SenderQueue): Promise<'empty' | 'delivered' | 'stuck'> {
    const { store, counts } = this.#context;
    // The relay's log leaves out error messages, so the step that failed is named here.
    let cause = 'the store could not be read';
    try {
      const storeKey = this.#prefix + name;
      const handOvers = [...queue.handOvers];
      queue.count = (await heldIn(store, storeKey)).count;
      for (const handOver of handOvers) handOver.left ??= queue.count;
      const entries = await readBatch(store, storeKey);
      if (entries.length === 0) return 'empty';
      this.#done ??= 0;
      cause = 'the laptop could not handle the batch';
      const { delivered } = await this.#offer(entries);
      let count = 0;
      const taken = entries.filter((entry) => (count += amountIn(entry).count) <= delivered);
      cause = 'delivered mail could not be deleted from the store';
      if (taken.length > 0) await deleteBatch(store, this.#ownerId, storeKey, taken);
      const handedOver = taken.reduce((sum, entry) => sum + amountIn(entry).count, 0);
      this.#done += handedOver;
      queue.count -= handedOver;
      for (const handOver of handOvers) handOver.left = (handOver.left ?? 0) - handedOver;
      counts.deliveredRequests += handedOver;
      if (taken.length === entries.length) return 'delivered';
      return this.#stuck(queue, 'the laptop cannot take it yet; its disk may be full');
    } catch (error) {
      return this.#stuck(queue, cause, error);
    }
  }

  #stuck({ failures }: SenderQueue, cause: string, err?: unknown): 'stuck' {
    // A disconnection is logged elsewhere, and the next connection starts a new drain.
    if (!this.#multiplexer.closed)
      this.#context.log.warn(
        { handle: this.#handle, cause, attempt: failures + 1, err },
        'held mail is stuck',
      );
    return 'stuck';
  }

  #offer(entries: Entry[]): Promise<{ delivered: number }> {
    const { body, ...offer } = offerOf(this.#context.store, this.#ownerId, entries);
    const call = { op: 'mail', done: this.#done ?? 0, waiting: this.waiting, ...offer } as const;
    return rpcCall(this.#multiplexer, call, mailAnswer, body);
  }
}
