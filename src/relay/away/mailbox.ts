// Stores held mail. Each sender has a queue, and each entry is a pack of sealed requests that arrived together.
import { formatBytes, KB } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import { pack } from '../../tunnel/pack.ts';
import type { RelayContext } from '../context.ts';
import type { StoredChunks } from './held-body.ts';
import { mailPrefix } from '../store/store-keys.ts';
import { shareOf } from '../../a2a/model/strangers.ts';
import { HeldShares, type Share } from './held-shares.ts';
import { type Amount, between, heldFor, labelOf, NOTHING, spanOf } from './held-amounts.ts';

const ENTRY_REQUESTS = 128;
const ENTRY_BYTES = 256 * KB;
/** How long a node caches the total size of an owner's mail, since counting it reads every queue. */
const TOTAL_FRESH_MS = 5 * SECOND;

function overQuota(whose: string, limit: string): IntrayError {
  return new IntrayError(
    'quota_exceeded',
    `The inbox is away, and its relay holds at most ${limit} for ${whose}. Nothing was stored. Try again later.`,
    { retryAfterSeconds: 600 },
  );
}

interface Waiting extends PromiseWithResolvers<void> {
  sealed: Buffer;
  /** With those of its chunks. */
  bytes: number;
  bodyId: string | undefined;
  share: Share | undefined;
}

function takeGroup(waiting: Waiting[]): Waiting[] {
  let bytes = 0;
  const end = waiting.findIndex(
    (request, index) =>
      (bytes += request.bytes) > ENTRY_BYTES ||
      request.bodyId !== undefined ||
      request.share !== undefined ||
      index === ENTRY_REQUESTS,
  );
  return waiting.splice(0, end < 0 ? waiting.length : Math.max(end, 1));
}

export class Mailbox {
  readonly #context: RelayContext;
  readonly #waiting = new Map<string, Waiting[]>();
  readonly #shares = new HeldShares();
  /** The oldest count first. */
  readonly #totals = new Map<string, { bytes: number; countedAt: number }>();

  constructor(context: RelayContext) {
    this.#context = context;
  }

  /** Resolves once the request is durable. One sender's requests are stored in the order of these calls. */
  hold(
    ownerId: string,
    senderQueue: string,
    sealed: Buffer,
    chunks?: StoredChunks,
    share?: Share,
  ): Promise<void> {
    const queue = mailPrefix(ownerId) + senderQueue;
    const request = {
      ...Promise.withResolvers<void>(),
      sealed,
      bytes: sealed.length + (chunks?.bytes ?? 0),
      bodyId: chunks?.bodyId,
      share,
    };
    const waiting = this.#waiting.get(queue);
    if (waiting) waiting.push(request);
    else void this.#storeAll(ownerId, senderQueue, [request]);
    return request.promise;
  }

  async #storeAll(ownerId: string, senderQueue: string, waiting: Waiting[]): Promise<void> {
    const queue = mailPrefix(ownerId) + senderQueue;
    this.#waiting.set(queue, waiting);
    while (waiting.length > 0) {
      const group = takeGroup(waiting);
      try {
        await this.#append(ownerId, senderQueue, group);
      } catch (error) {
        for (const request of group) request.reject(error);
      }
    }
    this.#waiting.delete(queue);
  }

  async #append(ownerId: string, senderQueue: string, group: Waiting[]): Promise<void> {
    const { store, counts } = this.#context;
    const queue = mailPrefix(ownerId) + senderQueue;
    const total = await this.#totalOf(ownerId);
    for (let left = group; left.length > 0;) {
      const ends = await store.firstAndLast(queue);
      const held = ends ? between(ends.first, ends.last) : NOTHING;
      const added = { ...NOTHING };
      left = left.filter((request) => {
        const bytes = added.bytes + request.bytes;
        const after = { count: held.count + added.count + 1, bytes: held.bytes + bytes };
        const error =
          this.#shareError(queue, request, held) ?? this.#quotaError(request, after, total.bytes + bytes);
        if (error) request.reject(error);
        else Object.assign(added, { count: added.count + 1, bytes });
        return !error;
      });
      if (left.length === 0) return;
      const from = ends ? spanOf(ends.last).to : NOTHING;
      const to = { count: from.count + added.count, bytes: from.bytes + added.bytes };
      const label = labelOf(from, to, left[0]?.bodyId);
      if (!(await store.append(queue, ends?.last.seq ?? 0, label, pack(left.map(({ sealed }) => sealed)))))
        continue;
      total.bytes += added.bytes;
      counts.heldRequests += added.count;
      for (const { share, bytes, resolve } of left) {
        if (share) this.#shares.add(queue, share.key, bytes);
        resolve();
      }
      return;
    }
  }

  /** A stranger's request has an entry to itself, so `held` is all that comes before it. */
  #shareError(queue: string, { share, bytes }: Waiting, held: Amount): IntrayError | null {
    if (!share) return null;
    const { anonymousHeldMessages, anonymousHeldBytes } = this.#context.limits;
    const used = this.#shares.usedBy(queue, share.key, held.count);
    const whose = share.hasOwnLimits ? 'this task' : 'callers with no key at one network address';
    if (used.count >= shareOf(anonymousHeldMessages))
      return overQuota(whose, `${shareOf(anonymousHeldMessages)} messages`);
    return used.bytes + bytes > shareOf(anonymousHeldBytes)
      ? overQuota(whose, formatBytes(shareOf(anonymousHeldBytes)))
      : null;
  }

  #quotaError({ share }: Waiting, { count, bytes }: Amount, ownerBytes: number): IntrayError | null {
    const { limits } = this.#context;
    // Approved conversations have as much room again, which no other stranger can use.
    const times = share?.hasOwnLimits ? 2 : 1;
    const [whose, mostRequests, mostBytes] = share
      ? ['all callers with no key', times * limits.anonymousHeldMessages, times * limits.anonymousHeldBytes]
      : ['one contact', limits.heldMessages, limits.heldBytes];
    if (count > mostRequests) return overQuota(whose, `${mostRequests} messages`);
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
    // Another queue of this owner may have stored a count meanwhile, and both must add to the same one.
    const total = this.#totals.get(ownerId) ?? { bytes, countedAt: now };
    this.#totals.set(ownerId, total);
    return total;
  }
}
