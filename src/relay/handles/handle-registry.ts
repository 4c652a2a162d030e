// Who holds each handle, and which connection speaks for it.
import { randomBytes } from 'node:crypto';
import { IntrayError } from '../../shared/errors.ts';
import { jsonBytes } from '../../tunnel/transport/frames.ts';
import type { Hello } from '../../tunnel/protocol.ts';
import type { RelayContext } from '../context.ts';
import { spendInvitation } from './invitations.ts';
import { handleKey } from '../store/store-keys.ts';
import { modify, parsed, type RelayStore } from '../store/store.ts';

export interface HandleRecord {
  /** Names the owner's data, so that a later holder of the handle inherits none of it. */
  ownerId: string;
  identityKey: string;
  sealingKey: string;
  epoch: number;
  /** A handle that was left stays its owner's, since callers still have its address. */
  state: 'active' | 'leaving' | 'left';
  suspended: boolean;
  /** Counts connections. Only the one with the latest turn speaks for the handle. */
  turn: number;
  instance: string;
  /** The node that has the laptop's socket, as far as it lived to say. */
  node: string | null;
  /** Changes with the stored directory, so that a node knows when to read it again. */
  directoryDigest: string | null;
  createdAt: number;
  lastSeenAt: number;
}

export async function readHandleRecord(store: RelayStore, handle: string): Promise<HandleRecord | null> {
  return parsed<HandleRecord>(await store.get(handleKey(handle)));
}

/** Returns the claim as changed, or null if there is none or `change` gave null. */
export async function changeHandleRecord(
  store: RelayStore,
  handle: string,
  change: (claim: HandleRecord) => Partial<HandleRecord> | null,
): Promise<HandleRecord | null> {
  let changed: HandleRecord | null = null;
  await modify(store, handleKey(handle), (stored) => {
    const claim = parsed<HandleRecord>(stored);
    const fields = claim && change(claim);
    changed = claim && fields && { ...claim, ...fields };
    return changed ? jsonBytes(changed) : undefined;
  });
  return changed;
}

function checkReturn(claim: HandleRecord, { handle, identityKey, epoch }: Hello): void {
  if (claim.identityKey !== identityKey)
    throw new IntrayError(
      'forbidden',
      `The handle ${handle} belongs to another inbox on this relay. Choose another handle or, if it is yours, restore that inbox's backup.`,
    );
  if (claim.suspended)
    throw new IntrayError(
      'forbidden',
      `The relay's operator has suspended ${handle}. Mail that it holds is kept.`,
    );
  if (epoch < claim.epoch)
    throw new IntrayError(
      'conflict',
      `This inbox was restored on another computer, which now receives the mail for ${handle}. To move it back, make a backup there and restore it here.`,
    );
}

/** Gives the handle to this connection. `before` is the claim that it took over from. */
export async function takeHandle(
  { store, router, clock }: RelayContext,
  hello: Hello,
): Promise<{ claim: HandleRecord; before: HandleRecord | null }> {
  const { handle, identityKey, sealingKey, epoch, instance } = hello;
  for (;;) {
    const stored = await store.get(handleKey(handle));
    const before = parsed<HandleRecord>(stored);
    const now = clock.now();
    if (before) checkReturn(before, hello);
    const invitation = before ? null : await spendInvitation(store, hello, now);
    const claim: HandleRecord = {
      ownerId: randomBytes(12).toString('hex'),
      identityKey,
      suspended: false,
      directoryDigest: null,
      createdAt: now,
      ...before,
      sealingKey,
      epoch,
      state: 'active',
      turn: (before?.turn ?? 0) + 1,
      instance,
      node: router.node,
      lastSeenAt: now,
    };
    const isTaken = await store.compareAndSet(handleKey(handle), stored, jsonBytes(claim));
    await invitation?.settle(isTaken);
    if (isTaken) return { claim, before };
  }
}
