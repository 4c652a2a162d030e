import { isDeepStrictEqual } from 'node:util';
import type { Directory, DirectoryContact, DirectoryKey } from '../../a2a/directory.ts';
import type { Agent } from '../../contract/agents.ts';
import { addressOf } from '../../shared/address.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import { listAllAgents, readDeletedAgents } from './agents.ts';
import { readCodes } from './connections.ts';
import { type Fullness, fullnessOf } from './room-in-requests.ts';
import { hashKey } from '../../shared/key-hash.ts';

const GONE_AGENTS = 'SELECT agentId FROM deletedAgents WHERE answersUntil IS NULL';

/** The directory (agents, contacts and key hashes) that the A2A server works from, and the inbox's addresses. */
export interface DirectorySource {
  /** Cached until something changes. Calling it during a transaction could cache rows that are then rolled back. */
  get(): Directory;
  /** Call this after changing an agent, a contact or a key. It drops the cache after the commit. */
  touch(tx: Transaction): void;
  onChange(listener: () => void): void;
  /** Call this after a commit that changed what the contact has in Requests. */
  requestsChanged(contactId: string): void;
  setLocalBase(base: string): void;
  /** The public base that a relay gives this handle; null with no relay. */
  setRelayBase(base: string | null): void;
  hasRelay(): boolean;
  localAddress(agentSlug: string): string;
  publicAddress(agentSlug: string): string | null;
  /** The address to give out: the public one if there is one, or else the local one. */
  address(agentSlug: string): string;
}

/** What a feature that works on agents, contacts or keys is built on. */
export interface DirectoryCore extends Core {
  directory: DirectorySource;
}

/** The policy as callers meet it: a closed door turns strangers away from an open agent. */
export function effectivePolicy(
  policy: Agent['policy'],
  { doorClosed }: { doorClosed: boolean },
): Agent['policy'] {
  return doorClosed && policy === 'open' ? 'contacts' : policy;
}

export function createDirectory({ store, settings, identity, ownerEvents }: Core): DirectorySource {
  const listeners: (() => void)[] = [];
  let cached: Directory | undefined;
  /** The contacts that `cached` shows as short of room in Requests. */
  const full = new Map<string, Fullness>();
  let localBase = '';
  let relayBase: string | null = null;

  const publicBase = (): string | null => relayBase ?? settings.get().publicUrl;
  const addressUnder = (base: string, agentSlug: string): string =>
    addressOf(base, settings.get().handle, agentSlug);

  /** Only a relay needs to be told. */
  const fullnessForRelay = (contactId: string): Fullness | undefined =>
    relayBase === null ? undefined : fullnessOf(store, contactId);

  function withRoom(contact: DirectoryContact): DirectoryContact {
    const fullness = fullnessForRelay(contact.id);
    if (!fullness) return contact;
    full.set(contact.id, fullness);
    return { ...contact, ...fullness };
  }

  function build(): Directory {
    full.clear();
    const { handle, failedCredentialsPerMinute, allowedWebhookHosts, outOfOffice, backAt } = settings.get();
    const deleted = readDeletedAgents(store);
    const agents = listAllAgents(store).filter(({ id }) => deleted.get(id)?.isAnswering !== false);
    const firstTasks = new Map(
      store
        .sql<[string, string]>(
          'SELECT strangers.contactId, id FROM strangers JOIN tasks ON seq = taskSeq WHERE strangers.contactId NOT NULL',
        )
        .raw()
        .all(),
    );
    const codes = readCodes(store);
    return {
      handle,
      formerHandles: settings.formerHandles(),
      baseUrl: publicBase() ?? localBase,
      idSecret: identity.idSecret,
      identityKey: identity.signing.publicKey,
      defaultAgentId: agents.find((agent) => agent.isDefault)?.id ?? '',
      failedCredentialsPerMinute,
      allowedWebhookHosts,
      ...(outOfOffice && backAt === null && { outOfOffice }),
      agents: agents.map(({ id, slug, aliases, policy, visibility, profile, introductions, updatedAt }) => ({
        id,
        slug,
        aliases,
        policy: effectivePolicy(policy, settings.get()),
        visibility,
        profile,
        ...(introductions && !settings.get().doorClosed && { introductions }),
        ...(codes.has(id) && { codes: codes.get(id) }),
        updatedAt,
        ...(deleted.has(id) && { isDeleted: true as const }),
      })),
      contacts: store
        .sql<DirectoryContact>(
          `SELECT id, agentId, kind, trust, sendsPerMinute, readsPerMinute FROM contacts 
           WHERE kind NOT IN ('remote', 'local') AND agentId NOT IN (${GONE_AGENTS})`,
        )
        .all()
        .map(withRoom)
        .map((contact) =>
          firstTasks.has(contact.id)
            ? { ...contact, firstTaskHash: hashKey(firstTasks.get(contact.id) ?? '') }
            : contact,
        ),
      keys: store
        .sql<DirectoryKey>(
          `SELECT id, contactId, hash, sealingKey, expiresAt, revokedAt, isRotated, hasExpired FROM keys
           WHERE contactId NOT IN (SELECT id FROM contacts WHERE agentId IN (${GONE_AGENTS}))`,
        )
        .all(),
    };
  }

  function invalidate(): void {
    cached = undefined;
    for (const listener of listeners) listener();
    for (const topic of ['agents', 'contacts', 'status'] as const) ownerEvents.changed(topic);
  }

  settings.onChange(invalidate);
  let isTouched = false;

  return {
    get: () => (cached ??= build()),
    touch(tx) {
      isTouched = true;
      tx.afterCommit(() => {
        // Listeners build it again, so a commit that touches it for each of many contacts tells them once.
        if (!isTouched) return;
        isTouched = false;
        invalidate();
      });
    },
    onChange: (listener) => void listeners.push(listener),
    requestsChanged(contactId) {
      if (cached && !isDeepStrictEqual(full.get(contactId), fullnessForRelay(contactId))) invalidate();
    },
    setLocalBase(base) {
      localBase = base;
      invalidate();
    },
    setRelayBase(base) {
      if (base === relayBase) return;
      relayBase = base;
      invalidate();
    },
    hasRelay: () => relayBase !== null,
    localAddress: (agentSlug) => addressUnder(localBase, agentSlug),
    publicAddress(agentSlug) {
      const base = publicBase();
      return base === null ? null : addressUnder(base, agentSlug);
    },
    address: (agentSlug) => addressUnder(publicBase() ?? localBase, agentSlug),
  };
}
