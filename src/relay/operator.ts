// What an operator does, from a process of its own, whether or not the relay is serving.
import { formatBytes } from '../shared/limits.ts';
import { IntrayError } from '../shared/errors.ts';
import { relayLink } from '../shared/relay-link.ts';
import { heldFor } from './away/held-amounts.ts';
import { type HandleRecord, changeHandleRecord, readHandleRecord } from './handles/handle-registry.ts';
import {
  createInvitation,
  deleteInvitation,
  type InvitationReport,
  listInvitations,
} from './handles/invitations.ts';
import { readPublicUrl } from './handles/public-url.ts';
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

interface InviteOptions {
  handle?: string | null;
  uses?: number;
  lastsMs: number;
  now: number;
}

/** `link` is null until the relay has been served, since only then is its address known. */
export async function invite(
  { store }: Cluster,
  { handle = null, uses = 1, lastsMs, now }: InviteOptions,
): Promise<InvitationReport & { code: string; link: string | null }> {
  if (handle !== null && (await readHandleRecord(store, handle)))
    throw new IntrayError(
      'conflict',
      `The handle ${handle} is taken. \`intray relay remove ${handle}\` frees it.`,
    );
  const url = await readPublicUrl(store);
  const made = await createInvitation(store, { handle, uses, expiresAt: now + lastsMs }, now);
  return { link: url && relayLink(url, made.code), ...made };
}

export const invitations = ({ store }: Cluster, now: number): Promise<InvitationReport[]> =>
  listInvitations(store, now);

export async function withdraw({ store }: Cluster, name: string): Promise<InvitationReport> {
  const withdrawn = await deleteInvitation(store, name);
  if (withdrawn) return withdrawn;
  throw new IntrayError(
    'not_found',
    'This relay has no such invitation. It may be used up, withdrawn or expired. `intray relay invitations` shows those that still work.',
  );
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
