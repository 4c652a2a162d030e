// The addresses that the owner writes to.
import { IntrayError } from '../../shared/errors.ts';
import type { Remote } from '../../contract/outbound.ts';
import type { Handlers } from '../core/handlers.ts';
import { findAgent } from '../directory/agents.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { parseTarget, type Target } from '../../a2a/client/address.ts';
import { type Card, readCard } from '../../a2a/client/remote-card.ts';
import { discover } from '../../a2a/client/discovery.ts';
import type { RemoteTarget } from '../../a2a/client/agent-fetch.ts';
import { Failure } from '../../a2a/client/failure.ts';
import { connect } from '../../a2a/client/client.ts';
import { checkAddress } from './compose.ts';
import type { Outbox } from './outbox.ts';
import { cardOf, remoteAt, type RemoteRow, SELECT_REMOTES, updateSent } from './rows.ts';

const KEY_FORGOTTEN = 'You had Intray forget the key to this address, so it cannot collect the answer.';

export function resolveTarget(
  { store, directory }: TaskCore,
  pasted: { address: string; key?: string },
): Target {
  return parseTarget(pasted, directory.hasRelay() ? directory.publicAddress(findAgent(store).slug) : null);
}

/** Reads the extended card if there is one and a key is given. That also shows at once whether the key works. */
async function fullestCard(target: RemoteTarget, given: string): Promise<Card> {
  const card = await discover(target, given);
  const isKeyOffered =
    target.key !== undefined && new URL(card.endpoint.url).origin === new URL(target.address).origin;
  if (!card.hasExtendedCard || !isKeyOffered) return card;
  try {
    const { name, description, provider, skills } = readCard(
      await connect(target, card).extendedCard(),
      target.address,
    );
    return { ...card, name, description, provider, skills };
  } catch (error) {
    if (error instanceof Failure && error.kind === 'key') throw error;
    return card;
  }
}

function toIntrayError({ kind, message }: Failure): IntrayError {
  if (kind === 'key') return new IntrayError('unauthenticated', message, { field: 'key' });
  return new IntrayError(kind === 'transient' ? 'unavailable' : 'agent_not_found', message, {
    field: 'address',
  });
}

export function remoteHandlers(
  core: TaskCore,
  client: GuardedClient,
  outbox: Outbox,
): Handlers<`outbound.${'card' | 'remote' | 'remotes' | 'forget'}`> {
  const { store, clock, files, ownerEvents } = core;

  function toRemote(remote: RemoteRow): Remote {
    const countOpen = store.sql<number>(
      `SELECT count(*) FROM sentTasks JOIN tasks ON seq = taskSeq WHERE remoteId = ?
       AND tasks.state NOT IN ('completed', 'failed', 'canceled', 'rejected')`,
    );
    return {
      id: remote.id,
      address: remote.address,
      name: cardOf(remote)?.name ?? new URL(remote.address).host,
      hasKey: remote.key !== null,
      openTasks: countOpen.pluck().get(remote.id) ?? 0,
    };
  }

  function requireRemote(pasted: { address: string }): RemoteRow {
    const { address } = resolveTarget(core, pasted);
    const remote = remoteAt(store, address);
    if (!remote?.usedAt)
      throw new IntrayError('not_found', `Nothing is kept about ${address}.`, { field: 'address' });
    return remote;
  }

  return {
    async 'outbound.card'(pasted, { actor, signal = new AbortController().signal }) {
      const { address, given, ...target } = resolveTarget(core, pasted);
      const known = remoteAt(store, address);
      const isOwnerEntered = checkAddress(actor, address, known);
      const key = target.key ?? known?.key ?? undefined;
      const { name, description, provider, skills, needsKey } = await fullestCard(
        { client, clock, files, address, key, signal, isOwnerEntered },
        given,
      ).catch((error: unknown) => Promise.reject(error instanceof Failure ? toIntrayError(error) : error));
      return { address, name, description, provider, skills, needsKey, hasKey: key !== undefined };
    },

    'outbound.remotes': () =>
      store
        .sql<RemoteRow>(`${SELECT_REMOTES} WHERE typed AND usedAt NOT NULL ORDER BY usedAt DESC`)
        .all()
        .map(toRemote),

    'outbound.remote': (pasted) => toRemote(requireRemote(pasted)),

    'outbound.forget': (pasted) =>
      store.write((tx) => {
        const remote = requireRemote(pasted);
        const followed = tx.sql<number>(
          `SELECT taskSeq FROM sentTasks WHERE remoteId = ? AND state = 'following' AND coalesce(key, ?) NOT NULL`,
        );
        for (const seq of followed.pluck().all(remote.id, remote.key)) {
          updateSent(tx, seq, { state: 'stuck', needsKey: 1, problem: KEY_FORGOTTEN, nextAttemptAt: null });
          outbox.interrupt(tx, seq);
        }
        tx.sql('UPDATE remotes SET key = NULL, usedAt = NULL WHERE id = ?').run(remote.id);
        tx.sql('UPDATE sentTasks SET key = NULL WHERE remoteId = ? AND length(key) > 0').run(remote.id);
        tx.afterCommit(() => ownerEvents.changed('contacts'));
        return null;
      }),
  };
}
