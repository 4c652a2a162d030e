// The addresses that the owner writes to.
import { IntrayError } from '../../shared/errors.ts';
import type { Transaction } from '../../sqlite/store.ts';
import {
  connectionThrough,
  deleteConnection,
  introductionOf,
  isUnderWay,
  partHistory,
} from '../directory/connections.ts';
import { contactById } from '../directory/contacts.ts';
import { resolveRecipient } from './recipients.ts';
import type { Remote } from '../../contract/outbound.ts';
import type { Handlers } from '../core/handlers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { type Card, readCard } from '../../a2a/client/remote-card.ts';
import { discover } from '../../a2a/client/discovery.ts';
import type { RemoteTarget } from '../../a2a/client/agent-fetch.ts';
import { Failure } from '../../a2a/client/failure.ts';
import { connect } from '../../a2a/client/client.ts';
import { checkAddress } from './compose.ts';
import type { Outbox } from './outbox.ts';
import { cardOf, remoteAt, type RemoteRow, SELECT_REMOTES, updateSent } from './rows.ts';

const KEY_FORGOTTEN = 'Intray no longer has your key to this address, so it cannot collect the answer.';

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

export function toIntrayError({ kind, message }: Failure): IntrayError {
  if (kind === 'key') return new IntrayError('unauthenticated', message, { field: 'key' });
  return new IntrayError(kind === 'transient' ? 'unavailable' : 'agent_not_found', message, {
    field: 'address',
  });
}

export function forgetRemote(
  tx: Transaction,
  { ownerEvents }: TaskCore,
  outbox: Outbox,
  remote: RemoteRow,
): void {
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
}

export function remoteHandlers(
  core: TaskCore,
  client: GuardedClient,
  outbox: Outbox,
): Handlers<`outbound.${'card' | 'remote' | 'remotes' | 'forget'}`> {
  const { store, clock, files } = core;

  /** By remote. It reads only the open tasks, however many have been sent. */
  const countOpen = (): Map<string, number> =>
    new Map(
      store
        .sql<[string, number]>(
          `SELECT remoteId, count(*) FROM (
             SELECT contactId, bucket, state FROM taskCounts WHERE tasks > 0 AND bucket IN ('sent', 'sent-waiting')
               AND state NOT IN ('completed', 'failed', 'canceled', 'rejected'))
           CROSS JOIN tasks USING (contactId, bucket, state) CROSS JOIN sentTasks ON taskSeq = seq GROUP BY +remoteId`,
        )
        .raw()
        .all(),
    );

  function toRemote(remote: RemoteRow, open = countOpen()): Remote {
    const contactId = connectionThrough(store, remote.id)?.contactId ?? null;
    return {
      id: remote.id,
      contactId,
      address: remote.address,
      name:
        contactId === null
          ? (cardOf(remote)?.name ?? new URL(remote.address).host)
          : contactById(store, contactId).name,
      hasKey: remote.key !== null,
      openTasks: open.get(remote.id) ?? 0,
    };
  }

  function requireRemote(pasted: { address: string }): RemoteRow {
    const { address, remote = remoteAt(store, address) } = resolveRecipient(core, pasted);
    if (!remote?.usedAt)
      throw new IntrayError('not_found', `Nothing is kept about ${address}.`, { field: 'address' });
    return remote;
  }

  return {
    async 'outbound.card'(pasted, { actor, signal = new AbortController().signal }) {
      const {
        address,
        given,
        remote: known = remoteAt(store, address),
        ...target
      } = resolveRecipient(core, pasted);
      // A contact's address may be of their own choosing.
      const isOwnerEntered =
        checkAddress(actor, address, known) &&
        (!known || known.isOwnerEntered === 1 || !connectionThrough(store, known.id));
      const key = target.key ?? known?.key ?? undefined;
      const { name, description, provider, skills, needsKey } = await fullestCard(
        { client, clock, files, address, key, signal, isOwnerEntered },
        given,
      ).catch((error: unknown) => Promise.reject(error instanceof Failure ? toIntrayError(error) : error));
      return { address, name, description, provider, skills, needsKey, hasKey: key !== undefined };
    },

    'outbound.remotes'() {
      const open = countOpen();
      return store
        .sql<RemoteRow>(
          `${SELECT_REMOTES} WHERE (typed OR id IN (SELECT remoteId FROM connections)) AND usedAt NOT NULL ORDER BY usedAt DESC`,
        )
        .all()
        .map((remote) => toRemote(remote, open));
    },

    'outbound.remote': (pasted) => toRemote(requireRemote(pasted)),

    'outbound.forget': (pasted) =>
      store.write((tx) => {
        const remote = requireRemote(pasted);
        const connection = connectionThrough(tx, remote.id);
        const introduction = connection && introductionOf(tx, connection.contactId);
        if (introduction && isUnderWay(introduction))
          throw new IntrayError(
            'conflict',
            'An introduction with this address has not finished. Remove the contact instead.',
          );
        if (connection) {
          deleteConnection(tx, core, connection.contactId);
          partHistory(tx, connection);
        }
        forgetRemote(tx, core, outbox, remote);
        return null;
      }),
  };
}
