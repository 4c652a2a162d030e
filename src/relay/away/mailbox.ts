// Held mail. Each lane is a queue, and each entry a pack of the sealed letters that arrived together.
import { formatBytes, KB } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import { pack } from '../../tunnel/transport/frames.ts';
import type { RelayContext } from '../context.ts';
import { ANONYMOUS_QUEUE, mailPrefix } from '../store/store-keys.ts';
import { type EntryHead, mapConcurrently, type RelayStore } from '../store/store.ts';

const ENTRY_LETTERS = 128;
const ENTRY_BYTES = 256 * KB;
/** How long a node goes by its own count of an owner's mail, which takes a read of every lane to renew. */
const TOTAL_FRESH_MS = 5 * SECOND;

export interface Amount {
  letters: number;
  bytes: number;
}

const NOTHING: Amount = { letters: 0, bytes: 0 };

// A label holds the lane's running totals before and after its entry. So the two ends of a queue tell what
// it holds, and the compare-and-set of an append keeps a quota exact across nodes.
const labelOf = (from: Amount, to: Amount): string =>
  [from.letters, from.bytes, to.letters, to.bytes].join('-');

function spanOf({ label }: EntryHead): { from: Amount; to: Amount } {
  const [fromLetters = 0, fromBytes = 0, letters = 0, bytes = 0] = label.split('-').map(Number);
  return { from: { letters: fromLetters, bytes: fromBytes }, to: { letters, bytes } };
}

function between(first: EntryHead, last: EntryHead): Amount {
  const [{ from }, { to }] = [spanOf(first), spanOf(last)];
  return { letters: to.letters - from.letters, bytes: to.bytes - from.bytes };
}

export const amountIn = (entry: EntryHead): Amount => between(entry, entry);

export async function heldIn(store: RelayStore, queue: string): Promise<Amount> {
  const ends = await store.firstAndLast(queue);
  return ends ? between(ends.first, ends.last) : NOTHING;
}

export async function heldFor(store: RelayStore, ownerId: string): Promise<Amount> {
  const amounts = await mapConcurrently(await store.queues(mailPrefix(ownerId)), (queue) =>
    heldIn(store, queue),
  );
  return amounts.reduce(
    (sum, each) => ({ letters: sum.letters + each.letters, bytes: sum.bytes + each.bytes }),
    NOTHING,
  );
}

function overQuota(whose: string, limit: string): IntrayError {
  return new IntrayError(
    'quota_exceeded',
    `The inbox is away, and its relay holds at most ${limit} for ${whose}. Nothing was stored. Try again later.`,
    { retryAfterSeconds: 600 },
  );
}

interface Waiting extends PromiseWithResolvers<void> {
  sealed: Buffer;
}

function takeGroup(waiting: Waiting[]): Waiting[] {
  let bytes = 0;
  const end = waiting.findIndex(
    ({ sealed }, index) => (bytes += sealed.length) > ENTRY_BYTES || index === ENTRY_LETTERS,
  );
  return waiting.splice(0, end < 0 ? waiting.length : Math.max(end, 1));
}

export class Mailbox {
  readonly #context: RelayContext;
  readonly #waiting = new Map<string, Waiting[]>();
  /** The oldest count first. */
  readonly #totals = new Map<string, { bytes: number; countedAt: number }>();

  constructor(context: RelayContext) {
    this.#context = context;
  }

  /** Resolves once the letter is durable. Letters of one lane are stored in the order of these calls. */
  hold(ownerId: string, lane: string, sealed: Buffer): Promise<void> {
    const queue = mailPrefix(ownerId) + lane;
    const letter = { ...Promise.withResolvers<void>(), sealed };
    const waiting = this.#waiting.get(queue);
    if (waiting) waiting.push(letter);
    else void this.#storeAll(ownerId, lane, [letter]);
    return letter.promise;
  }

  async #storeAll(ownerId: string, lane: string, waiting: Waiting[]): Promise<void> {
    const queue = mailPrefix(ownerId) + lane;
    this.#waiting.set(queue, waiting);
    while (waiting.length > 0) {
      const group = takeGroup(waiting);
      try {
        await this.#append(ownerId, lane, group);
      } catch (error) {
        for (const letter of group) letter.reject(error);
      }
    }
    this.#waiting.delete(queue);
  }

  async #append(ownerId: string, lane: string, group: Waiting[]): Promise<void> {
    const { store, counts } = this.#context;
    const queue = mailPrefix(ownerId) + lane;
    const total = await this.#totalOf(ownerId);
    for (let left = group; left.length > 0;) {
      const ends = await store.firstAndLast(queue);
      const held = ends ? between(ends.first, ends.last) : NOTHING;
      const added = { ...NOTHING };
      left = left.filter(({ sealed, reject }) => {
        const bytes = added.bytes + sealed.length;
        const after = { letters: held.letters + added.letters + 1, bytes: held.bytes + bytes };
        const refusal = this.#objection(lane, after, total.bytes + bytes);
        if (refusal) reject(refusal);
        else Object.assign(added, { letters: added.letters + 1, bytes });
        return !refusal;
      });
      if (left.length === 0) return;
      const from = ends ? spanOf(ends.last).to : NOTHING;
      const label = labelOf(from, { letters: from.letters + added.letters, bytes: from.bytes + added.bytes });
      if (!(await store.append(queue, ends?.last.seq ?? 0, label, pack(left.map(({ sealed }) => sealed)))))
        continue;
      total.bytes += added.bytes;
      counts.lettersHeld += added.letters;
      for (const letter of left) letter.resolve();
      return;
    }
  }

  #objection(lane: string, { letters, bytes }: Amount, ownerBytes: number): IntrayError | null {
    const { limits } = this.#context;
    const [whose, mostLetters, mostBytes] =
      lane === ANONYMOUS_QUEUE
        ? ['all callers with no key', limits.anonymousHeldMessages, limits.anonymousHeldBytes]
        : ['one contact', limits.heldMessages, limits.heldBytes];
    if (letters > mostLetters) return overQuota(whose, `${mostLetters} messages`);
    if (bytes > mostBytes) return overQuota(whose, formatBytes(mostBytes));
    return ownerBytes > limits.ownerHeldBytes
      ? overQuota('one inbox', formatBytes(limits.ownerHeldBytes))
      : null;
  }

  async #totalOf(ownerId: string): Promise<{ bytes: number }> {
    const { store, clock } = this.#context;
    const now = clock.now();
    for (const [id, { countedAt }] of this.#totals) {
      if (Math.abs(now - countedAt) < TOTAL_FRESH_MS) break;
      this.#totals.delete(id);
    }
    const known = this.#totals.get(ownerId);
    if (known) return known;
    const { bytes } = await heldFor(store, ownerId);
    return (
      this.#totals.get(ownerId) ??
      (this.#totals.set(ownerId, { bytes, countedAt: now }).get(ownerId) as { bytes: number })
    );
  }
}
