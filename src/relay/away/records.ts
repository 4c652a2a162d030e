// The relay's stored record of a task: the laptop's latest replica, and the pending changes that held requests
// make to it.
import type { DirectoryKey } from '../../a2a/directory.ts';
import { SECOND } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { SealedReplica } from '../../tunnel/task-replica.ts';
import { pack, unpack } from '../../tunnel/pack.ts';
import { jsonBytes, NO_BYTES } from '../../shared/bytes.ts';
import { withoutRecipients } from '../../tunnel/sealing.ts';
import type { HandleRecord } from '../handles/handle-registry.ts';
import type { RelayContext } from '../context.ts';
import { contactTasksPrefix, replicationCursorKey, tasksPrefix } from '../store/store-keys.ts';
import { mapConcurrently, modify, parsed, type RelayStore, type Stored } from '../store/store.ts';

/** How long a replica waits for a cancel, whose node may have died, and how often it looks again. */
const CANCEL_WAIT = { mostMs: 5 * SECOND, stepMs: 20 };

export interface TaskRecord {
  /** The generation of the connection that published the replica. */
  generation: number;
  /** The held requests that the replica does not reflect yet. */
  heldRequestIds: string[];
  /** This and `pending` are sealed boxes, and empty where there is none. */
  replica: Buffer;
  pending: Buffer;
  /** Some node is holding a cancel of the task just now, and a new replica must wait for that. */
  isCanceling?: true;
}

/** The unsealed part of a record, under its stored key names. */
type StoredHead = { turn: number; letterIds: string[]; isCanceling?: true };

/** How far a laptop has come with publishing. */
interface ReplicationCursor {
  serial: number;
  bytes: number;
}

export function recordOf(stored: Stored | null): TaskRecord {
  const [head, replica = NO_BYTES, pending = NO_BYTES] = unpack(stored?.value ?? NO_BYTES);
  const {
    turn = 0,
    letterIds = [],
    isCanceling,
  } = JSON.parse(head?.toString() ?? '{}') as Partial<StoredHead>;
  return { generation: turn, heldRequestIds: letterIds, replica, pending, isCanceling };
}

/** Null for a record with nothing in it. */
export function bytesOf({
  generation,
  heldRequestIds,
  replica,
  pending,
  isCanceling,
}: TaskRecord): Buffer | null {
  const kept = heldRequestIds.length > 0 ? pending : NO_BYTES;
  const head: StoredHead = { turn: generation, letterIds: heldRequestIds, isCanceling };
  return replica.length + kept.length > 0 ? pack([jsonBytes(head), replica, kept]) : null;
}

/** Null until the laptop has published. */
export async function publishedSerial(store: RelayStore, { ownerId }: HandleRecord): Promise<number | null> {
  const cursor = parsed<ReplicationCursor>(await store.get(replicationCursorKey(ownerId)));
  return cursor?.serial ?? null;
}

/** Returns how many bytes the owner's replicas grew by. */
async function storeReplica(
  { store, clock }: RelayContext,
  { ownerId, generation }: HandleRecord,
  replica: SealedReplica,
): Promise<number> {
  let growth = 0;
  const key = contactTasksPrefix(ownerId, replica.contactId) + replica.tag;
  let isWaiting = false;
  let waitedMs = 0;
  function replace(stored: Stored | null): Buffer | null | undefined {
    const { isCanceling, ...record } = recordOf(stored);
    growth = 0;
    isWaiting = isCanceling === true && waitedMs < CANCEL_WAIT.mostMs;
    if (isWaiting) return undefined;
    if (record.generation > generation || (!stored && replica.box.length === 0)) return undefined;
    growth = replica.box.length - record.replica.length;
    if (replica.box.length === 0) return null;
    const heldRequestIds = record.heldRequestIds.filter((id) => !replica.letterIds.includes(id));
    return bytesOf({ ...record, generation, heldRequestIds, replica: replica.box });
  }
  for (; ; waitedMs += CANCEL_WAIT.stepMs) {
    await modify(store, key, replace);
    if (!isWaiting) return growth;
    await new Promise<void>((resolve) => clock.after(CANCEL_WAIT.stepMs, resolve));
  }
}

/** Pending changes stay, since their callers have been shown them and their mail is still held. */
async function dropReplicas(store: RelayStore, ownerId: string): Promise<void> {
  await mapConcurrently(await store.keys(tasksPrefix(ownerId)), (key) =>
    modify(store, key, (stored) => bytesOf({ ...recordOf(stored), replica: NO_BYTES })),
  );
}

export async function storeReplicas(
  context: RelayContext,
  handleRecord: HandleRecord,
  { serial, reset }: { serial: number; reset: boolean },
  replicas: SealedReplica[],
): Promise<void> {
  const { store, limits } = context;
  const { ownerId } = handleRecord;
  if (reset) await dropReplicas(store, ownerId);
  const used = reset
    ? 0
    : (parsed<ReplicationCursor>(await store.get(replicationCursorKey(ownerId)))?.bytes ?? 0);
  // The laptop enforces this limit itself, but may be one call late. At twice the limit, the count has drifted or
  // the laptop is faulty.
  if (used > 2 * limits.ownerCopyBytes && replicas.some(({ box }) => box.length > 0))
    throw new IntrayError(
      'too_large',
      'The task replicas are over their limit, and must be published afresh.',
    );
  const growths = await Promise.all(replicas.map((replica) => storeReplica(context, handleRecord, replica)));
  const total = growths.reduce((sum, growth) => sum + growth, used);
  await modify(store, replicationCursorKey(ownerId), () =>
    jsonBytes({ serial, bytes: Math.max(total, 0) } satisfies ReplicationCursor),
  );
}

/** Removes these keys from every box of their contacts, so that they can open nothing. */
export async function dropRecipients(
  store: RelayStore,
  ownerId: string,
  keys: DirectoryKey[],
): Promise<void> {
  for (const [contactId, dead] of Map.groupBy(keys, (key) => key.contactId)) {
    const publicKeys = new Set(dead.map((key) => key.sealingKey));
    await mapConcurrently(await store.keys(contactTasksPrefix(ownerId, contactId)), (key) =>
      modify(store, key, (stored) => {
        const record = recordOf(stored);
        const replica = withoutRecipients(record.replica, publicKeys);
        return bytesOf({ ...record, replica, pending: withoutRecipients(record.pending, publicKeys) });
      }),
    );
  }
}
