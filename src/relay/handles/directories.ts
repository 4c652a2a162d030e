// What each laptop has published of its agents, contacts and keys.
import { DirectoryIndex } from '../../a2a/server/auth/directory-index.ts';
import { type Directory, type DirectoryKey, directory as directorySchema } from '../../a2a/directory.ts';
import { MB } from '../../shared/limits.ts';
import { jsonBytes } from '../../tunnel/transport/frames.ts';
import { digestOf } from '../../tunnel/protocol.ts';
import { dropRecipients } from '../away/records.ts';
import { type HandleRecord, changeHandleRecord } from './handle-registry.ts';
import type { RelayContext } from '../context.ts';
import { directoryKey } from '../store/store-keys.ts';
import { modify, parsed } from '../store/store.ts';

const CACHED_BYTES = 16 * MB;
const REVOCATIONS_KEPT = 10_000;

interface StoredDirectory {
  /** Of the connection that published it. */
  turn: number;
  directory: Directory;
  /** The hashes of revoked keys. They outlast the directory, since an older backup has those keys alive. */
  revoked: string[];
}

function withRevocations(
  given: Directory,
  before: StoredDirectory | null,
  now: number,
): Omit<StoredDirectory, 'turn'> {
  const revoked = new Set(before?.revoked);
  const keys = given.keys.map((key) =>
    revoked.has(key.hash) ? { ...key, revokedAt: key.revokedAt ?? now } : key,
  );
  for (const key of keys) if (key.revokedAt !== null) revoked.add(key.hash);
  return { directory: { ...given, keys }, revoked: [...revoked].slice(-REVOCATIONS_KEPT) };
}

const liveKeys = (directory?: Directory): DirectoryKey[] =>
  directory?.keys.filter((key) => key.revokedAt === null) ?? [];

/** Returns the ids of keys that the laptop has alive and the relay remembers as revoked. */
export async function storeDirectory(
  { store, clock, router }: RelayContext,
  handle: string,
  { ownerId, turn }: HandleRecord,
  json: Buffer,
): Promise<string[]> {
  const given = directorySchema.parse(JSON.parse(json.toString()));
  let revokedKeyIds: string[] = [];
  let directoryDigest = '';
  await modify(store, directoryKey(ownerId), async (stored) => {
    const before = parsed<StoredDirectory>(stored);
    if (before && before.turn > turn) return undefined;
    const next = withRevocations(given, before, clock.now());
    const alive = new Set(liveKeys(next.directory).map((key) => key.hash));
    const dead = (key: DirectoryKey): boolean => !alive.has(key.hash);
    // First, so that a crash leaves the directory to be published again, and this to be done again.
    await dropRecipients(store, ownerId, liveKeys(before?.directory).filter(dead));
    revokedKeyIds = liveKeys(given)
      .filter(dead)
      .map((key) => key.id);
    directoryDigest = digestOf(JSON.stringify(next.directory));
    return jsonBytes({ turn, ...next });
  });
  await changeHandleRecord(store, handle, (claim) =>
    claim.turn === turn && claim.directoryDigest !== directoryDigest ? { directoryDigest } : null,
  );
  router.announce(handle);
  return revokedKeyIds;
}

/** Reads a directory again only when the claim says that it has changed. */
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
      // The relay's word on the address stands, whatever a laptop says.
      const address = { handle, formerHandles: [], baseUrl: this.#context.baseUrlOf(handle) };
      const { directory } = parsed<StoredDirectory>(stored);
      const directoryIndex = new DirectoryIndex({ ...directory, ...address });
      // Its own digest, so that an old directory from a replica that was behind is not kept as the new one.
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
