import type { DeletionPreview } from '../../contract/agents.ts';
import { DAY } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { DELETED_AGENT_DAYS } from '../../shared/agent-deletion-text.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import { noteNames, notesFolder } from '../core/notes-folder.ts';
import { type AgentRecord, findAgent, listAgents, saveAgent } from '../directory/agents.ts';
import { newestSeq } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { startCleanUp } from './clean-up.ts';

/** Ends another feature's part in an agent, in the transaction that deletes it. */
export type OnAgentDeleted = (tx: Transaction, agentId: string) => void;

/** The agent, and the one that is to be the default in its place if it is that. */
function findDeletable(store: Reader, name: string): { agent: AgentRecord; heir: AgentRecord | null } {
  const agent = findAgent(store, name);
  const other = listAgents(store).find(({ id }) => id !== agent.id);
  if (other) return { agent, heir: agent.isDefault ? other : null };
  throw new IntrayError(
    'conflict',
    `${agent.slug} is your only agent, and an inbox needs one. Add another first, or close this one to new tasks.`,
    { hint: `\`intray agents set ${agent.slug} --policy closed\` closes it.` },
  );
}

export function agentDeletionHandlers(
  core: TaskCore,
  followers: readonly OnAgentDeleted[],
): Handlers<'agents.previewDeletion' | 'agents.delete'> {
  const { store, clock, home, directory, ownerEvents } = core;
  const cleanUp = startCleanUp(core);

  return {
    async 'agents.previewDeletion'({ agent: name }) {
      const { agent, heir } = findDeletable(store, name);
      const counts = store
        .sql<Pick<DeletionPreview, 'tasks' | 'openTasks' | 'contacts' | 'responders'>>(
          `SELECT total(tasks) AS tasks,
             total(tasks) FILTER (WHERE bucket IN ('waiting', 'asked', 'snoozed', 'requests')) AS openTasks,
             (SELECT count(*) FROM contacts WHERE agentId = :id AND kind = 'caller' AND NOT isRemoved) AS contacts,
             (SELECT count(*) FROM responders WHERE agentId = :id) AS responders
           FROM taskCounts WHERE agentId = :id`,
        )
        .get({ id: agent.id })!;
      const through = newestSeq(store);
      const folder = notesFolder(home, agent.id);
      const hasNotes = !(await noteNames(folder).next()).done;
      return {
        id: agent.id,
        slug: agent.slug,
        ...counts,
        notesFolder: hasNotes ? folder : null,
        nextDefault: heir?.slug ?? null,
        through,
      };
    },

    'agents.delete': ({ agent: name, eraseThrough }) =>
      store.write((tx) => {
        const { agent, heir } = findDeletable(store, name);
        const now = clock.now();
        const until = now + DELETED_AGENT_DAYS * DAY;
        const latest = newestSeq(store);
        for (const follow of followers) follow(tx, agent.id);
        saveAgent(tx, {
          ...agent,
          isDefault: false,
          policy: 'closed',
          visibility: 'private',
          grant: 'none',
          updatedAt: now,
        });
        if (heir) saveAgent(tx, { ...heir, isDefault: true });
        tx.sql(
          'INSERT INTO deletedAgents (agentId, endThrough, eraseThrough, answersUntil) VALUES (?, ?, ?, ?)',
        ).run(agent.id, latest, eraseThrough === undefined ? null : Math.min(eraseThrough, latest), until);
        // A relay remembers each key's expiry, so restoring an older backup does not give these keys back for good.
        tx.sql(
          `UPDATE keys SET expiresAt = min(coalesce(expiresAt, :until), :until)
           WHERE contactId IN (SELECT id FROM contacts WHERE agentId = :id)`,
        ).run({ id: agent.id, until });
        directory.touch(tx);
        tx.afterCommit(() => {
          ownerEvents.changed('tasks');
          cleanUp();
        });
        return null;
      }),
  };
}
