// A contact as the owner API shows it.
import type { Connection, Contact, Key } from '../../contract/contacts.ts';
import { SENDING_IS_PAUSED } from '../../contract/pauses.ts';
import type { Reader } from '../../sqlite/store.ts';
import { listAgents } from '../directory/agents.ts';
import { connectionOf, introductionOf, isUnderWay } from '../directory/connections.ts';
import type { ContactRow } from '../directory/contacts.ts';
import { listKeys } from '../directory/keys.ts';
import { readFirstTask } from '../tasks/strangers.ts';
import type { TaskCore } from '../tasks/task-core.ts';

export const isLive = ({ revokedAt, expiresAt }: Key, now: number): boolean =>
  revokedAt === null && (expiresAt ?? Infinity) > now;

const KEY_REFUSED = 'Their inbox no longer takes your key. Ask to connect again.';
const UNCONFIRMED =
  'The request that you accepted in their name was not confirmed, so it may be someone else’s. It changed nothing.';
const OWNER_MOVED = 'They have an address that is no longer yours. Ask to connect again from a public one.';

/** Whether a task is stuck on the address's key, and none has gone there since. */
function isKeyRefused({ sql }: Reader, remoteId: string): boolean {
  const stuck = sql(
    `SELECT 1 FROM remotes JOIN sentTasks AS stuck ON remoteId = id
     WHERE id = ? AND state = 'stuck' AND needsKey AND coalesce(stuck.key, remotes.key) = remotes.key
       AND NOT EXISTS (SELECT 1 FROM sentTasks WHERE remoteId = id AND state IN ('following', 'settled')
         AND taskSeq > stuck.taskSeq AND remoteTaskId NOT NULL)`,
  );
  return stuck.get(remoteId) !== undefined;
}

function readConnection(
  { store, clock, settings, directory }: TaskCore,
  contact: ContactRow,
  agentSlug: string,
  keys: Key[],
): Connection | null {
  const connection = connectionOf(store, contact.id);
  if (!connection) return null;
  const latest = introductionOf(store, contact.id);
  const introduction = latest?.leftConnected ? undefined : latest;
  const unconfirmed = latest?.leftConnected && clock.now() < latest.expiresAt ? UNCONFIRMED : null;
  const isPaused = introduction && isUnderWay(introduction) && settings.get().webhooksPaused;
  const isRefused = isKeyRefused(store, connection.remoteId);
  // A former handle or slug still leads here, so only another host counts.
  const hasMoved =
    connection.ownAddress !== null &&
    new URL(connection.ownAddress).host !== new URL(directory.address(agentSlug)).host;
  const fault = isRefused ? KEY_REFUSED : hasMoved ? OWNER_MOVED : unconfirmed;
  const problem = introduction ? introduction.problem : fault;
  const address = introduction?.address ?? connection.address;
  return {
    address,
    state: introduction?.state ?? 'connected',
    isProved: connection.isProved === 1 && address === connection.address,
    problem: isPaused ? SENDING_IS_PAUSED : problem,
    canWrite: connection.key === null ? !introduction && !connection.needsKey : !isRefused,
    canReceive: contact.trust !== 'blocked' && !hasMoved && keys.some((key) => isLive(key, clock.now())),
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
    const agent = slugs.get(agentId) ?? '';
    return {
      ...contact,
      agent,
      taskCount: (countTasks.pluck().get({ id }) ?? 0) + readFirstTask(store, id).length,
      keys,
      connection: readConnection(core, row, agent, keys),
    };
  };
}
