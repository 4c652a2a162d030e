// What an operator does, from a process of its own, whether or not the relay is serving.
import { formatBytes } from '../shared/limits.ts';
import { IntrayError } from '../shared/errors.ts';
import { heldFor } from './away/mailbox.ts';
import { type HandleRecord, changeHandleRecord, readHandleRecord } from './handles/handle-registry.ts';
import { createInvitation } from './handles/invitations.ts';
import { handleKey, HANDLES, ownerPrefix } from './store/store-keys.ts';
import type { Cluster } from './store/router.ts';
import { mapConcurrently, modify } from './store/store.ts';

export interface HandleReport {
  id: string;
  state: 'connected' | 'away' | 'suspended' | 'left';
  heldMessages: number;
  heldBytes: number;
  createdAt: number;
  /** When it last connected or disconnected. */
  lastSeenAt: number;
}

export async function invite(
  { store }: Cluster,
  { handle = null, lastsMs, now }: { handle?: string | null; lastsMs: number; now: number },
): Promise<{ code: string; handle: string | null; expiresAt: number }> {
  if (handle !== null && (await readHandleRecord(store, handle)))
    throw new IntrayError(
      'conflict',
      `The handle ${handle} is taken. \`intray relay remove ${handle}\` frees it.`,
    );
  const invitation = { handle, expiresAt: now + lastsMs };
  return { code: await createInvitation(store, invitation, now), ...invitation };
}

/** Makes the node that has the laptop look at its claim again. True if there is such a node. */
async function tellNode({ router }: Cluster, handle: string, { node }: HandleRecord): Promise<boolean> {
  return node !== null && router.notify(node, { handle }).catch(() => false);
}

async function report(
  cluster: Cluster,
  id: string,
  claim: HandleRecord,
  isConnected: boolean,
): Promise<HandleReport> {
  const { letters, bytes } = await heldFor(cluster.store, claim.ownerId);
  const presence = isConnected ? 'connected' : 'away';
  const state = claim.suspended ? 'suspended' : claim.state === 'left' ? 'left' : presence;
  return {
    id,
    state,
    heldMessages: letters,
    heldBytes: bytes,
    createdAt: claim.createdAt,
    lastSeenAt: claim.lastSeenAt,
  };
}

export async function listHandles(cluster: Cluster): Promise<HandleReport[]> {
  const handles = (await cluster.store.keys(HANDLES)).map((key) => key.slice(HANDLES.length)).toSorted();
  // A node that died never said goodbye, so each one that a claim names is asked, once.
  const alive = new Map<string | null, Promise<boolean>>();
  const reports = await mapConcurrently(handles, async (handle) => {
    const claim = await readHandleRecord(cluster.store, handle);
    if (!claim) return [];
    if (!alive.has(claim.node)) alive.set(claim.node, tellNode(cluster, handle, claim));
    return [await report(cluster, handle, claim, Boolean(await alive.get(claim.node)))];
  });
  return reports.flat();
}

function noSuchHandle(handle: string): IntrayError {
  return new IntrayError(
    'not_found',
    `This relay has no handle ${handle}. \`intray relay list\` shows them all.`,
  );
}

export async function setSuspended(
  cluster: Cluster,
  handle: string,
  suspended: boolean,
): Promise<HandleReport> {
  const claim = await changeHandleRecord(cluster.store, handle, () => ({ suspended }));
  if (!claim) throw noSuchHandle(handle);
  const isConnected = await tellNode(cluster, handle, claim);
  cluster.router.announce(handle);
  return report(cluster, handle, claim, isConnected);
}

export async function removeHandle(cluster: Cluster, handle: string, force: boolean): Promise<HandleReport> {
  const { store, router } = cluster;
  const claim = await readHandleRecord(store, handle);
  if (!claim) throw noSuchHandle(handle);
  // Suspended first, so that no mail is acknowledged between the count and the deletion.
  const last = await setSuspended(cluster, handle, true);
  if (last.heldMessages > 0 && !force) {
    await setSuspended(cluster, handle, claim.suspended);
    throw new IntrayError(
      'conflict',
      `The relay holds mail that ${handle} has not collected (${last.heldMessages}, ${formatBytes(last.heldBytes)}), and its senders were told that it was delivered. To delete that too, add --force.`,
    );
  }
  await store.clear(ownerPrefix(claim.ownerId));
  await modify(store, handleKey(handle), () => null);
  router.announce(handle);
  return last;
}
