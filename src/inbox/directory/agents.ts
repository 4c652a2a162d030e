import type { Agent, Profile } from '../../contract/agents.ts';
import { LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { insertContact } from './contacts.ts';
import { newId } from '../core/ids.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';

export type AgentRecord = Omit<Agent, 'address' | 'isBehindClosedDoor'> & { updatedAt: number };

type AgentRow = Omit<AgentRecord, 'aliases' | 'isDefault' | 'introductions' | 'profile'> & {
  aliases: string;
  isDefault: number;
  introductions: number;
  profile: string;
};

// An address may leave out the default agent's slug, so a slug must not look like one of A2A's routes.
const RESERVED_SLUGS = new Set(['tasks', 'v1', 'extendedagentcard']);

/** Deleted agents too, whose mail may still be here. */
export function listAllAgents({ sql }: Reader): AgentRecord[] {
  return sql<AgentRow>(
    `SELECT *, (SELECT json_group_array(slug) FROM agentAliases WHERE agentId = agents.id) AS aliases
     FROM agents ORDER BY rowid`,
  )
    .all()
    .map((row) => ({
      ...row,
      isDefault: row.isDefault === 1,
      introductions: row.introductions === 1,
      aliases: JSON.parse(row.aliases) as string[],
      profile: JSON.parse(row.profile) as Profile,
    }));
}

/** For each deleted agent, whether its address still tells callers how their tasks ended. */
export function readDeletedAgents({ sql }: Reader): Map<string, { isAnswering: boolean }> {
  const rows = sql<[string, number | null]>('SELECT agentId, answersUntil FROM deletedAgents').raw().all();
  return new Map(rows.map(([id, until]) => [id, { isAnswering: until !== null }]));
}

export function listAgents(store: Reader): AgentRecord[] {
  const deleted = readDeletedAgents(store);
  return listAllAgents(store).filter(({ id }) => !deleted.has(id));
}

/** Finds an agent by slug, earlier slug, `@handle/slug` or id. With no name, it returns the default agent. */
export function findAgent(store: Reader, name?: string): AgentRecord {
  const agents = listAgents(store);
  const wanted = name
    ?.toLowerCase()
    .split(/[/@]/)
    .findLast((segment) => segment !== '');
  const found = agents.find((agent) =>
    name === undefined ? agent.isDefault : [agent.id, agent.slug, ...agent.aliases].includes(wanted ?? ''),
  );
  if (found) return found;
  const deleted = listAllAgents(store).find(({ id, slug }) => wanted === id || wanted === slug);
  if (deleted)
    throw new IntrayError('not_found', `The agent ${deleted.slug} has been deleted.`, { field: 'agent' });
  const slugs = agents.map((agent) => agent.slug).join(', ');
  throw new IntrayError('not_found', `There is no agent called "${name}". The agents are: ${slugs}.`, {
    field: 'agent',
  });
}

export function requireFreeSlug(store: Reader, slug: string, forAgentId?: string): void {
  if (RESERVED_SLUGS.has(slug))
    throw new IntrayError('invalid_params', `"${slug}" is part of A2A's own routes. Choose another name.`, {
      field: 'slug',
    });
  const holder = listAgents(store).find(
    (agent) => agent.id !== forAgentId && (agent.slug === slug || agent.aliases.includes(slug)),
  );
  if (holder)
    throw new IntrayError(
      'conflict',
      `"${slug}" is an address of the agent ${holder.slug}. Choose another name.`,
      {
        field: 'slug',
      },
    );
}

/** A deleted agent gives up an address that another takes. Its callers are then told the one that it has instead. */
function takeFromDeleted(tx: Transaction, { id, slug }: AgentRecord): void {
  const isDeleted = 'IN (SELECT agentId FROM deletedAgents WHERE agentId <> :id)';
  tx.sql(`DELETE FROM agentAliases WHERE slug = :slug AND agentId ${isDeleted}`).run({ id, slug });
  tx.sql(
    `UPDATE agents SET slug = slug || '-deleted-' || substr(id, -4) WHERE slug = :slug AND id ${isDeleted}`,
  ).run({ id, slug });
}

export function saveAgent(tx: Transaction, agent: AgentRecord): void {
  takeFromDeleted(tx, agent);
  if (agent.isDefault) tx.sql('UPDATE agents SET isDefault = 0').run();
  tx.sql(
    `INSERT INTO agents (id, slug, isDefault, policy, visibility, grant, introductions, profile, updatedAt) VALUES (:id, :slug, :isDefault, :policy, :visibility, :grant, :introductions, :profile, :updatedAt)
     ON CONFLICT (id) DO UPDATE SET slug = :slug, isDefault = :isDefault, policy = :policy,
       visibility = :visibility, grant = :grant, introductions = :introductions, profile = :profile, updatedAt = :updatedAt`,
  ).run({
    ...agent,
    isDefault: Number(agent.isDefault),
    introductions: Number(agent.introductions),
    profile: JSON.stringify(agent.profile),
  });
  tx.sql('DELETE FROM agentAliases WHERE agentId = ?').run(agent.id);
  for (const alias of agent.aliases)
    tx.sql('INSERT INTO agentAliases (slug, agentId) VALUES (?, ?)').run(alias, agent.id);
}

export function defaultAgentName(handle: string, slug: string): string {
  return `@${handle}/${slug}`;
}

export function createAgent(
  tx: Transaction,
  { handle, slug, profile, now }: { handle: string; slug: string; profile?: Partial<Profile>; now: number },
): AgentRecord {
  requireFreeSlug(tx, slug);
  const agent: AgentRecord = {
    id: newId('agent'),
    slug,
    aliases: [],
    isDefault: listAgents(tx).length === 0,
    policy: 'contacts',
    visibility: 'unlisted',
    grant: 'draft',
    introductions: false,
    profile: {
      name: defaultAgentName(handle, slug),
      description:
        'A personal inbox. Its owner or their agent answers each task, which can take minutes or days.',
      iconUrl: null,
      provider: null,
      skills: [],
      ...profile,
    },
    updatedAt: now,
  };
  saveAgent(tx, agent);
  insertContact(tx, { agentId: agent.id, kind: 'owner', name: 'You', createdAt: now });
  insertContact(tx, {
    agentId: agent.id,
    kind: 'anonymous',
    name: '@a2a_anonymous',
    trust: 'screened',
    sendsPerMinute: LIMITS.anonymousSendsPerMinute,
    readsPerMinute: LIMITS.anonymousReadsPerMinute,
    createdAt: now,
  });
  return agent;
}

/** For a change that every card shows, such as a new public address. */
export function markCardsChanged(tx: Transaction, now: number): void {
  tx.sql('UPDATE agents SET updatedAt = ?').run(now);
}

/** After a change of handle, renames the agents that still have their default name. */
export function followHandle(tx: Transaction, from: string, to: string, now: number): void {
  for (const agent of listAgents(tx)) {
    const isUnnamed = agent.profile.name === defaultAgentName(from, agent.slug);
    const name = isUnnamed ? defaultAgentName(to, agent.slug) : agent.profile.name;
    saveAgent(tx, { ...agent, profile: { ...agent.profile, name }, updatedAt: now });
  }
}
