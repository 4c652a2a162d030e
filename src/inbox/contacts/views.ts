// A contact as the owner API shows it.
import type { Connection, Contact, Key } from '../../contract/contacts.ts';
import { SENDING_IS_PAUSED } from '../../contract/pauses.ts';
import { listAgents } from '../directory/agents.ts';
import { connectionOf, introductionOf, isUnderWay } from '../directory/connections.ts';
import type { ContactRow } from '../directory/contacts.ts';
import { listKeys } from '../directory/keys.ts';
import { readFirstTask } from '../tasks/strangers.ts';
import type { TaskCore } from '../tasks/task-core.ts';

export const isLive = ({ revokedAt, expiresAt }: Key, now: number): boolean =>
  revokedAt === null && (expiresAt ?? Infinity) > now;

function readConnection(
  { store, clock, settings }: TaskCore,
  contact: ContactRow,
  keys: Key[],
): Connection | null {
  const connection = connectionOf(store, contact.id);
  if (!connection) return null;
  const introduction = introductionOf(store, contact.id);
  const isPaused = introduction && isUnderWay(introduction) && settings.get().webhooksPaused;
  const address = introduction?.address ?? connection.address;
  return {
    address,
    state: introduction?.state ?? 'connected',
    isProved: connection.isProved === 1 && address === connection.address,
    problem: isPaused ? SENDING_IS_PAUSED : (introduction?.problem ?? null),
    canWrite: connection.key !== null || (!introduction && !connection.needsKey),
    canReceive: contact.trust !== 'blocked' && keys.some((key) => isLive(key, clock.now())),
  };
}

/** Reads what all contacts share once, and returns the function that shows one. */
export function contactMapper(core: TaskCore): (row: ContactRow) => Contact {
  const { store } = core;
  const slugs = new Map(listAgents(store).map((agent) => [agent.id, agent.slug]));
  const keysByContact = Map.groupBy(listKeys(store), (key) => key.contactId);
  const countTasks = store.sql<number>(
    `SELECT total(tasks) FROM taskCounts
     WHERE contactId IN (SELECT :id UNION ALL SELECT id FROM contacts WHERE joinedTo = :id)`,
  );
  return (row) => {
    const { agentId, isRemoved: _isRemoved, joinedTo: _joinedTo, ...contact } = row;
    const { id } = contact;
    const keys = keysByContact.get(id) ?? [];
    return {
      ...contact,
      agent: slugs.get(agentId) ?? '',
      taskCount: (countTasks.pluck().get({ id }) ?? 0) + readFirstTask(store, id).length,
      keys,
      connection: readConnection(core, row, keys),
    };
  };
}
