// What each laptop has published of its agents, contacts and keys.
import { DirectoryIndex } from '../../a2a/server/auth/directory-index.ts';
import {
  type Directory,
  type DirectoryContact,
  type DirectoryKey,
  directory as directorySchema,
} from '../../a2a/directory.ts';
import { LIMITS, MB } from '../../shared/limits.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import { digestOf, type Restrictions, type DirectoryAnswer } from '../../tunnel/protocol.ts';
import { dropRecipients } from '../away/records.ts';
import { type HandleRecord, changeHandleRecord } from './handle-registry.ts';
import type { RelayContext } from '../context.ts';
import { directoryKey } from '../store/store-keys.ts';
import { modify, parsed, type RelayStore } from '../store/store.ts';

const CACHED_BYTES = 16 * MB;
const REVOCATIONS_KEPT = 10_000;

interface StoredDirectory {
  /** The generation of the connection that published it. */
  turn: number;
  directory: Directory;
  /**
   * The hashes of revoked keys. They are kept across directories, since a restored backup may list those keys as
   * valid.
   */
  revoked: string[];
  /** Likewise for the keys that have certainly expired. */
  expired?: string[];
  /** Those of keys and contacts that earlier directories listed and this one lacks, since a later backup may have them. */
  unlisted?: Restrictions;
}

function restrictionsIn(stored: StoredDirectory | null): Restrictions {
  const { expiries = [], trust = [] } = stored?.unlisted ?? {};
  const { keys = [], contacts = [] } = stored?.directory ?? {};
  return {
    expiries: expiries.concat(
      keys.flatMap((key) => (key.expiresAt === null ? [] : [[key.hash, key.expiresAt]])),
    ),
    trust: trust.concat(
      contacts.flatMap((each) => (each.trust === 'trusted' ? [] : [[each.id, each.trust]])),
    ),
  };
}

export async function readRestrictions(store: RelayStore, ownerId: string): Promise<Restrictions> {
  return restrictionsIn(parsed<StoredDirectory>(await store.get(directoryKey(ownerId))));
}

function unlistedIn({ keys, contacts }: Directory, { expiries, trust }: Restrictions): Restrictions {
  const listed = new Set([...keys.map((key) => key.hash), ...contacts.map((contact) => contact.id)]);
  return {
    expiries: expiries.filter(([hash]) => !listed.has(hash)).slice(-REVOCATIONS_KEPT),
    trust: trust.filter(([id]) => !listed.has(id)).slice(-REVOCATIONS_KEPT),
  };
}

function withRevocations(
  given: Directory,
  before: StoredDirectory | null,
  now: number,
): Omit<StoredDirectory, 'turn'> {
  const revoked = new Set(before?.revoked);
  const expired = new Set(before?.expired);
  const keys = given.keys.map((key) => ({
    ...key,
    ...(revoked.has(key.hash) && { revokedAt: key.revokedAt ?? now }),
    ...(expired.has(key.hash) && { hasExpired: 1 }),
  }));
  for (const key of keys) if (key.hasExpired) expired.add(key.hash);
  for (const key of keys) if (key.revokedAt !== null) revoked.add(key.hash);
  return {
    directory: { ...given, keys },
    revoked: [...revoked].slice(-REVOCATIONS_KEPT),
    expired: [...expired].slice(-REVOCATIONS_KEPT),
  };
}

const liveKeys = (directory?: Directory): DirectoryKey[] =>
  directory?.keys.filter((key) => key.revokedAt === null) ?? [];

export async function storeDirectory(
  { store, clock, router }: RelayContext,
  handle: string,
  { ownerId, generation }: HandleRecord,
  json: Buffer,
): Promise<DirectoryAnswer> {
  const given = directorySchema.parse(JSON.parse(json.toString()));
  let revokedKeyIds: string[] = [];
  let expiredKeyIds: string[] = [];
  let directoryDigest = '';
  await modify(store, directoryKey(ownerId), async (stored) => {
    const before = parsed<StoredDirectory>(stored);
    if (before && before.turn > generation) return undefined;
    const next = withRevocations(given, before, clock.now());
    const alive = new Set(liveKeys(next.directory).map((key) => key.hash));
    const dead = (key: DirectoryKey): boolean => !alive.has(key.hash);
    // This comes before the directory is stored, so that after a crash the laptop publishes again and it is
    // repeated.
    await dropRecipients(store, ownerId, liveKeys(before?.directory).filter(dead));
    revokedKeyIds = liveKeys(given)
      .filter(dead)
      .map((key) => key.id);
    const expired = new Set(next.expired);
    expiredKeyIds = given.keys.filter((key) => !key.hasExpired && expired.has(key.hash)).map((key) => key.id);
    directoryDigest = digestOf(JSON.stringify(next.directory));
    return jsonBytes({ turn: generation, ...next, unlisted: unlistedIn(given, restrictionsIn(before)) });
  });
  await changeHandleRecord(store, handle, (record) =>
    record.generation === generation && record.directoryDigest !== directoryDigest
      ? { directoryDigest }
      : null,
  );
  router.announce(handle);
  return { revokedKeyIds, expiredKeyIds };
}

/** Raises 0.1.0's default, as the laptop's own upgrade will. */
function withCurrentReadRate(contact: DirectoryContact): DirectoryContact {
  const [former, current] =
    contact.kind === 'anonymous' ? [300, LIMITS.anonymousReadsPerMinute] : [600, LIMITS.readsPerMinute];
  return contact.readsPerMinute === former ? { ...contact, readsPerMinute: current } : contact;
}

/** Caches directories, and reads one again only when the digest in the handle's record has changed. */
export class DirectoryCache {
  readonly #context: RelayContext;
  /** The least recently used first. */
  readonly #cached = new Map<string, { digest: string; bytes: number; directoryIndex: DirectoryIndex }>();
  #bytes = 0;

  constructor(context: RelayContext) {
    this.#context = context;
  }

  async of(
    handle: string,
    { ownerId, directoryDigest: digest }: HandleRecord,
  ): Promise<DirectoryIndex | null> {
    if (digest === null) return null;
    let entry = this.#cached.get(ownerId);
    if (entry?.digest !== digest) {
      const stored = await this.#context.store.get(directoryKey(ownerId));
      if (!stored) return null;
      // The relay decides the address, whatever the laptop published.
      const address = { handle, formerHandles: [], baseUrl: this.#context.baseUrlOf(handle) };
      const { directory, unlisted } = parsed<StoredDirectory>(stored);
      // Only a directory that 0.1.0 stored has no `unlisted`.
      const contacts = unlisted ? directory.contacts : directory.contacts.map(withCurrentReadRate);
      const directoryIndex = new DirectoryIndex({ ...directory, contacts, ...address });
      // Use the digest of what was read, so that a stale read from NATS is not cached as the new directory.
      entry = { digest: digestOf(JSON.stringify(directory)), bytes: stored.value.length, directoryIndex };
    }
    this.#forget(ownerId);
    for (const oldest of this.#cached.keys()) {
      if (this.#bytes + entry.bytes <= CACHED_BYTES) break;
      this.#forget(oldest);
    }
    this.#cached.set(ownerId, entry);
    this.#bytes += entry.bytes;
    return entry.directoryIndex;
  }

  latest(ownerId: string): Directory | undefined {
    return this.#cached.get(ownerId)?.directoryIndex.directory;
  }

  #forget(ownerId: string): void {
    this.#bytes -= this.#cached.get(ownerId)?.bytes ?? 0;
    this.#cached.delete(ownerId);
  }
}
