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

/** Tells the laptop's node to read the handle's record again. True if that node is running. */
async function notifyNode({ router }: Cluster, handle: string, { node }: HandleRecord): Promise<boolean> {
  return node !== null && router.notify(node, { handle }).catch(() => false);
}

async function report(
  cluster: Cluster,
  id: string,
  record: HandleRecord,
  isConnected: boolean,
): Promise<HandleReport> {
  const { count, bytes } = await heldFor(cluster.store, record.ownerId);
  const presence = isConnected ? 'connected' : 'away';
  const state = record.suspended ? 'suspended' : record.state === 'left' ? 'left' : presence;
  return {
    id,
    state,
    heldMessages: count,
    heldBytes: bytes,
    createdAt: record.createdAt,
    lastSeenAt: record.lastSeenAt,
  };
}

export async function listHandles(cluster: Cluster): Promise<HandleReport[]> {
  const handles = (await cluster.store.keys(HANDLES)).map((key) => key.slice(HANDLES.length)).toSorted();
  // A record may name a node that has crashed, so each named node is asked once whether it is running.
  const alive = new Map<string | null, Promise<boolean>>();
  const reports = await mapConcurrently(handles, async (handle) => {
    const record = await readHandleRecord(cluster.store, handle);
    if (!record) return [];
    if (!alive.has(record.node)) alive.set(record.node, notifyNode(cluster, handle, record));
    return [await report(cluster, handle, record, Boolean(await alive.get(record.node)))];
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
  const record = await changeHandleRecord(cluster.store, handle, () => ({ suspended }));
  if (!record) throw noSuchHandle(handle);
  const isConnected = await notifyNode(cluster, handle, record);
  cluster.router.announce(handle);
  return report(cluster, handle, record, isConnected);
}

export async function removeHandle(cluster: Cluster, handle: string, force: boolean): Promise<HandleReport> {
  const { store, router } = cluster;
  const record = await readHandleRecord(store, handle);
  if (!record) throw noSuchHandle(handle);
  // Suspended first, so that no mail is acknowledged between the count and the deletion.
  const last = await setSuspended(cluster, handle, true);
  if (last.heldMessages > 0 && !force) {
    await setSuspended(cluster, handle, record.suspended);
    throw new IntrayError(
      'conflict',
      `The relay holds mail that ${handle} has not collected (${last.heldMessages}, ${formatBytes(last.heldBytes)}), and its senders were told that it was delivered. To delete that too, add --force.`,
    );
  }
  await store.clear(ownerPrefix(record.ownerId));
  await modify(store, handleKey(handle), () => null);
  router.announce(handle);
  return last;
}
