// What the relay has of one task: the laptop's latest copy, and its own notes of letters that came since.
import type { DirectoryKey } from '../../a2a/directory.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { SealedReplica } from '../../tunnel/task-replica.ts';
import { jsonBytes, NO_BYTES, pack, unpack } from '../../tunnel/transport/frames.ts';
import { withoutRecipients } from '../../tunnel/sealing.ts';
import type { HandleRecord } from '../handles/handle-registry.ts';
import type { RelayContext } from '../context.ts';
import { contactTasksPrefix, replicationCursorKey, tasksPrefix } from '../store/store-keys.ts';
import { mapConcurrently, modify, parsed, type RelayStore, type Stored } from '../store/store.ts';

export interface TaskRecord {
  /** Of the connection that published the copy. */
  turn: number;
  /** The notes that the copy does not yet take account of. */
  letterIds: string[];
  /** Boxes, empty where there is none. */
  copy: Buffer;
  notes: Buffer;
}

/** How far a laptop has come with publishing. */
interface Ledger {
  epoch: number;
  serial: number;
  bytes: number;
}

export function recordOf(stored: Stored | null): TaskRecord {
  const [head, copy = NO_BYTES, notes = NO_BYTES] = unpack(stored?.value ?? NO_BYTES);
  const clear = head && (JSON.parse(head.toString()) as Pick<TaskRecord, 'turn' | 'letterIds'>);
  return { turn: 0, letterIds: [], ...clear, copy, notes };
}

/** Null for a record with nothing in it. */
export function bytesOf({ turn, letterIds, copy, notes }: TaskRecord): Buffer | null {
  const kept = letterIds.length > 0 ? notes : NO_BYTES;
  return copy.length + kept.length > 0 ? pack([jsonBytes({ turn, letterIds }), copy, kept]) : null;
}

/** Null unless this epoch has published. */
export async function publishedSerial(
  store: RelayStore,
  { ownerId, epoch }: HandleRecord,
): Promise<number | null> {
  const ledger = parsed<Ledger>(await store.get(replicationCursorKey(ownerId)));
  return ledger?.epoch === epoch ? ledger.serial : null;
}

/** Returns by how much the owner's copies grew. */
async function storeCopy(
  store: RelayStore,
  { ownerId, turn }: HandleRecord,
  copy: SealedReplica,
): Promise<number> {
  let growth = 0;
  await modify(store, contactTasksPrefix(ownerId, copy.contactId) + copy.tag, (stored) => {
    const record = recordOf(stored);
    growth = 0;
    if (record.turn > turn || (!stored && copy.box.length === 0)) return undefined;
    growth = copy.box.length - record.copy.length;
    if (copy.box.length === 0) return null;
    const letterIds = record.letterIds.filter((id) => !copy.letterIds.includes(id));
    return bytesOf({ ...record, turn, letterIds, copy: copy.box });
  });
  return growth;
}

export async function storeCopies(
  { store, limits }: RelayContext,
  claim: HandleRecord,
  { serial, reset }: { serial: number; reset: boolean },
  copies: SealedReplica[],
): Promise<void> {
  const { ownerId, epoch } = claim;
  if (reset) await store.clear(tasksPrefix(ownerId));
  const used = reset ? 0 : (parsed<Ledger>(await store.get(replicationCursorKey(ownerId)))?.bytes ?? 0);
  // A laptop keeps to the limit itself, a call behind. Far past it, the count has drifted or the laptop is at fault.
  if (used > 2 * limits.ownerCopyBytes && copies.some(({ box }) => box.length > 0))
    throw new IntrayError('too_large', 'The copies are over their limit, and must be published afresh.');
  const growths = await Promise.all(copies.map((copy) => storeCopy(store, claim, copy)));
  const bytes = Math.max(
    0,
    growths.reduce((sum, growth) => sum + growth, used),
  );
  await modify(store, replicationCursorKey(ownerId), () =>
    jsonBytes({ epoch, serial, bytes } satisfies Ledger),
  );
}

/** Leaves nothing that these keys could open. */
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
        const copy = withoutRecipients(record.copy, publicKeys);
        return bytesOf({ ...record, copy, notes: withoutRecipients(record.notes, publicKeys) });
      }),
    );
  }
}
