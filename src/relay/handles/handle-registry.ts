// The stored record of each handle: who owns it, and which connection is the current one.
import { randomBytes } from 'node:crypto';
import { IntrayError } from '../../shared/errors.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import type { RelayToken, Hello } from '../../tunnel/protocol.ts';
import type { RelayContext } from '../context.ts';
import { spendInvitation } from './invitations.ts';
import { heldTokens, isUpToDate, rememberToken } from './tokens.ts';
import { handleKey } from '../store/store-keys.ts';
import { modify, parsed, type RelayStore, type Stored } from '../store/store.ts';

export interface HandleRecord {
  /** Names the owner's data, so that a later holder of the handle inherits none of it. */
  ownerId: string;
  identityKey: string;
  sealingKey: string;
  /** Of the inbox that last had the handle. Intray 0.1.0 left an `epoch` instead. */
  token?: RelayToken;
  epoch?: number;
  /** A handle that was left stays its owner's, since callers still have its address. */
  state: 'active' | 'leaving' | 'left';
  suspended: boolean;
  /**
   * A fencing token that rises with each connection. Only the connection with the latest one may write for the
   * handle.
   */
  generation: number;
  /** The node that has the laptop's socket. It may be stale if that node crashed. */
  node: string | null;
  /** Changes with the stored directory, so that a node knows when to read it again. */
  directoryDigest: string | null;
  /** How far the laptop's clock was ahead of the relay's when it last connected. */
  clockAheadMs?: number;
  createdAt: number;
  lastSeenAt: number;
}

// The generation is stored under the JSON key `turn`.
function decode(stored: Stored | null): HandleRecord | null {
  if (!stored) return null;
  const { turn, ...rest } = parsed<Omit<HandleRecord, 'generation'> & { turn: number }>(stored);
  return { ...rest, generation: turn };
}

const encode = ({ generation, ...rest }: HandleRecord): Buffer => jsonBytes({ ...rest, turn: generation });

export async function readHandleRecord(store: RelayStore, handle: string): Promise<HandleRecord | null> {
  return decode(await store.get(handleKey(handle)));
}

/** Returns the changed record, or null if there is none or `change` returned null. */
export async function changeHandleRecord(
  store: RelayStore,
  handle: string,
  change: (record: HandleRecord) => Partial<HandleRecord> | null,
): Promise<HandleRecord | null> {
  let changed: HandleRecord | null = null;
  await modify(store, handleKey(handle), (stored) => {
    const record = decode(stored);
    const fields = record && change(record);
    changed = record && fields && { ...record, ...fields };
    return changed ? encode(changed) : undefined;
  });
  return changed;
}

function checkReconnect(record: HandleRecord, { handle, identityKey }: Hello): void {
  if (record.identityKey !== identityKey)
    throw new IntrayError(
      'forbidden',
      `The handle ${handle} belongs to another inbox on this relay. Choose another handle or, if it is yours, restore that inbox's backup.`,
    );
  if (record.suspended)
    throw new IntrayError(
      'forbidden',
      `The relay's operator has suspended ${handle}. Mail that it holds is kept.`,
    );
}

/**
 * Makes this connection the current one for the handle. `before` is the record that it replaced. An inbox that may
 * be behind changes nothing, and gets the tokens that the relay holds.
 */
export async function takeHandle(
  { store, router, clock }: RelayContext,
  hello: Hello,
): Promise<{ record: HandleRecord; before: HandleRecord | null } | { held: RelayToken[] }> {
  const { handle, identityKey, sealingKey, token } = hello;
  for (;;) {
    const stored = await store.get(handleKey(handle));
    const before = decode(stored);
    const now = clock.now();
    if (before) checkReconnect(before, hello);
    if (before && !hello.overrule && !(await isUpToDate(store, before, hello)))
      return { held: await heldTokens(store, before) };
    const earlier = before?.token;
    const invitation = before ? null : await spendInvitation(store, hello, now);
    const record: HandleRecord = {
      ownerId: randomBytes(12).toString('hex'),
      identityKey,
      suspended: false,
      directoryDigest: null,
      createdAt: now,
      ...before,
      sealingKey,
      token: { ...token, since: earlier?.id === token.id ? earlier.since : now },
      state: 'active',
      generation: (before?.generation ?? 0) + 1,
      node: router.node,
      lastSeenAt: now,
    };
    const isTaken = await store.compareAndSet(handleKey(handle), stored, encode(record));
    // A second connection of the same laptop may have won the race, and that is a use too.
    await invitation?.settle(isTaken || (await readHandleRecord(store, handle))?.identityKey === identityKey);
    if (!isTaken) continue;
    if (earlier && earlier.id !== token.id) await rememberToken(store, record.ownerId, earlier);
    return { record, before };
  }
}
