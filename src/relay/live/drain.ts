// Hands held mail to a connected laptop: in order within each lane, and anonymous mail last.
import { backoff } from '../../shared/backoff.ts';
import { MB } from '../../shared/limits.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import { rpcCall } from '../../tunnel/transport/rpc.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { mailReceipt } from '../../tunnel/protocol.ts';
import { amountIn, heldIn } from '../away/mailbox.ts';
import type { RelayContext } from '../context.ts';
import { ANONYMOUS_QUEUE, mailPrefix } from '../store/store-keys.ts';
import { type Entry, mapConcurrently } from '../store/store.ts';

const LANES_AT_ONCE = 4;
const BATCH_LETTERS = 128;
const BATCH_BYTES = MB;
/** How long a new request waits for its lane to empty. With no wait, a busy sender would never leave the away path. */
const CATCH_UP_MS = 250;
const RETRY = { firstMs: SECOND, longestMs: MINUTE, jitter: [0.9, 1] } as const;

interface Lane {
  /** As last counted. */
  letters: number;
  hasNewMail: boolean;
  isBusy: boolean;
  failures: number;
  /** Set while it waits to be tried again. */
  cancelRetry?: () => void;
  emptied: PromiseWithResolvers<boolean>;
}

export class Drain {
  readonly #context: RelayContext;
  readonly #channel: Multiplexer;
  readonly #handle: string;
  readonly #prefix: string;
  readonly #lanes = new Map<string, Lane>();
  #isStarted = false;
  #busy = 0;
  /** Letters handed over since the last rest; null while at rest. */
  #done: number | null = null;
  #rested: PromiseWithResolvers<void> | undefined;

  constructor(context: RelayContext, channel: Multiplexer, handle: string, ownerId: string) {
    this.#context = context;
    this.#channel = channel;
    this.#handle = handle;
    this.#prefix = mailPrefix(ownerId);
  }

  get hasMail(): boolean {
    return this.#lanes.size > 0;
  }

  get waiting(): number {
    return [...this.#lanes.values()].reduce((sum, lane) => sum + Math.max(lane.letters, 0), 0);
  }

  async start(): Promise<void> {
    await this.findMail();
    this.#isStarted = true;
    // The laptop is told of these, so it must be told of their end even if another node has just deleted them.
    if (this.hasMail) this.#done = 0;
    this.#advance();
  }

  /** Finds all held mail, and tries every lane now. */
  async findMail(): Promise<void> {
    const { store } = this.#context;
    await mapConcurrently(await store.queues(this.#prefix), async (queue) => {
      const { letters } = await heldIn(store, queue);
      const lane = this.#mark(queue.slice(this.#prefix.length));
      lane.letters = letters;
      lane.cancelRetry?.();
      lane.cancelRetry = undefined;
    });
    this.#advance();
  }

  add(name: string): void {
    this.#mark(name);
    this.#advance();
  }

  /** Whether a request in this lane would now overtake nothing. */
  async isClear(name: string): Promise<boolean> {
    const lane = this.#lanes.get(name);
    if (!lane) return true;
    if (lane.cancelRetry) return false;
    const late = Promise.withResolvers<boolean>();
    const cancel = this.#context.clock.after(CATCH_UP_MS, () => late.resolve(false));
    return Promise.race([lane.emptied.promise, late.promise]).finally(cancel);
  }

  /** Resolves once every lane is empty or waiting to be tried again. */
  async rest(): Promise<void> {
    if (this.#busy > 0) await (this.#rested ??= Promise.withResolvers()).promise;
  }

  close(): void {
    for (const lane of this.#lanes.values()) lane.cancelRetry?.();
  }

  #mark(name: string): Lane {
    let lane = this.#lanes.get(name);
    if (!lane) {
      lane = { letters: 0, hasNewMail: true, isBusy: false, failures: 0, emptied: Promise.withResolvers() };
      this.#lanes.set(name, lane);
    }
    lane.hasNewMail = true;
    return lane;
  }

  #advance(): void {
    if (this.#isStarted && !this.#channel.closed) {
      const due = [...this.#lanes].filter(([, lane]) => !lane.cancelRetry);
      const contacts = due.filter(([name]) => name !== ANONYMOUS_QUEUE);
      for (const [name, lane] of contacts.length > 0 ? contacts : due)
        if (!lane.isBusy && this.#busy < LANES_AT_ONCE) void this.#work(name, lane);
    }
    if (this.#busy > 0) return;
    if (this.#done !== null) this.#offer([]).catch(() => {});
    this.#done = null;
    this.#rested?.resolve();
    this.#rested = undefined;
  }

  async #work(name: string, lane: Lane): Promise<void> {
    const { clock, router } = this.#context;
    lane.isBusy = true;
    lane.hasNewMail = false;
    this.#busy++;
    const outcome = await this.#deliverBatch(name, lane).catch(() => 'stuck');
    lane.isBusy = false;
    this.#busy--;
    // It goes to the back, so that a long lane keeps no other waiting.
    this.#lanes.delete(name);
    if (outcome === 'empty' && !lane.hasNewMail) {
      lane.emptied.resolve(true);
      router.announce(this.#handle);
    } else this.#lanes.set(name, lane);
    lane.failures = outcome === 'stuck' ? lane.failures + 1 : 0;
    if (outcome === 'stuck' && !this.#channel.closed)
      lane.cancelRetry = clock.after(backoff(lane.failures - 1, RETRY), () => {
        lane.cancelRetry = undefined;
        this.#advance();
      });
    this.#advance();
  }

  async #deliverBatch(name: string, lane: Lane): Promise<'empty' | 'delivered' | 'stuck'> {
    const { store, counts } = this.#context;
    const queue = this.#prefix + name;
    lane.letters = (await heldIn(store, queue)).letters;
    const entries = await this.#readBatch(queue);
    if (entries.length === 0) return 'empty';
    this.#done ??= 0;
    const { delivered } = await this.#offer(entries);
    let letters = 0;
    const taken = entries.filter((entry) => (letters += amountIn(entry).letters) <= delivered);
    if (taken.length > 0) await store.deleteThrough(queue, taken);
    const handedOver = taken.reduce((sum, entry) => sum + amountIn(entry).letters, 0);
    this.#done += handedOver;
    lane.letters -= handedOver;
    counts.lettersDelivered += handedOver;
    return taken.length === entries.length ? 'delivered' : 'stuck';
  }

  async #readBatch(queue: string): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (let letters = 0, bytes = 0; letters < BATCH_LETTERS && bytes < BATCH_BYTES;) {
      const entry = await this.#context.store.next(queue, entries.at(-1)?.seq ?? 0);
      if (!entry) break;
      entries.push(entry);
      letters += amountIn(entry).letters;
      bytes += entry.value.length;
    }
    return entries;
  }

  #offer(entries: Entry[]): Promise<{ delivered: number }> {
    const [first, second] = entries;
    const letters = first && !second ? first.value : Buffer.concat(entries.map((entry) => entry.value));
    return rpcCall(
      this.#channel,
      { op: 'mail', done: this.#done ?? 0, waiting: this.waiting },
      mailReceipt,
      letters,
    );
  }
}
