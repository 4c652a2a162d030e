import type { RejectedRequest } from '../../a2a/backend.ts';
import type { RejectedRequestRecord } from '../../contract/contacts.ts';
import { LIMITS } from '../../shared/limits.ts';
import { SECOND } from '../../shared/clock.ts';
import type { RefusalCause } from '../../shared/errors.ts';
import type { DirectoryCore } from './directory.ts';
import { reasonFor } from './refusal-reasons.ts';

export interface RejectedRequestLog {
  record(event: RejectedRequest): void;
  list(): Promise<RejectedRequestRecord[]>;
}

/** Gathers rejected requests in memory and writes them once a second, so that a flood costs no disk. */
export function createRejectedRequestLog({
  store,
  clock,
  lifecycle,
  ownerEvents,
  settings,
}: DirectoryCore): RejectedRequestLog {
  const unwritten = new Map<
    string,
    { event: RejectedRequest; cause: RefusalCause | null; at: number; count: number }
  >();

  async function flush(): Promise<null> {
    if (unwritten.size === 0) return null;
    const batch = [...unwritten];
    unwritten.clear();
    await store.write((tx) => {
      for (const [signature, { event, cause, at, count }] of batch) {
        const { error, atRelay, ...source } = event;
        tx.sql(
          `INSERT INTO refusals (signature, at, count, code, cause, reason, agentId, contactId, keyId, clientAddress, isAtRelay) VALUES (:signature, :at, :count, :code, :cause, :reason, :agentId, :contactId, :keyId, :clientAddress, :isAtRelay)
             ON CONFLICT DO UPDATE SET at = :at, count = count + :count, reason = :reason, clientAddress = :clientAddress`,
        ).run({
          ...source,
          signature,
          at,
          count,
          code: error.code,
          cause,
          isAtRelay: Number(atRelay !== undefined),
          reason: reasonFor(cause, event),
        });
      }
      tx.sql(
        'DELETE FROM refusals WHERE id IN (SELECT id FROM refusals ORDER BY at DESC LIMIT -1 OFFSET ?)',
      ).run(LIMITS.refusalsKept);
    });
    ownerEvents.changed('refusals');
    return null;
  }

  /** The directory gives a closed door as the policy `contacts`, so only the inbox can tell the two apart. */
  function causeOf({ error, agentId }: RejectedRequest): RefusalCause | null {
    const { refusal = null } = error.details;
    if (refusal !== 'no_key' || !settings.get().doorClosed) return refusal;
    const isOpen = store.sql(`SELECT 1 FROM agents WHERE id = ? AND policy = 'open'`).get(agentId);
    return isOpen ? 'door_closed' : refusal;
  }

  const job = lifecycle.schedule('refusals', flush);
  lifecycle.onStop(flush);

  return {
    record(event) {
      const { at = clock.now(), count = 1 } = event.atRelay ?? {};
      const cause = causeOf(event);
      // With no cause, only the start of the message groups them, since the rest may quote the caller.
      const kind = cause ?? event.error.message.replace(/[\d"“].*/s, '').slice(0, 40);
      const signature = [
        event.error.code,
        kind,
        event.agentId,
        event.contactId,
        event.keyId,
        ...(event.atRelay ? ['relay'] : []),
      ].join(' ');
      unwritten.set(signature, { event, cause, at, count: (unwritten.get(signature)?.count ?? 0) + count });
      job.runBy(clock.now() + SECOND);
    },
    async list() {
      await flush();
      return store
        .sql<RejectedRequestRecord>(
          `SELECT refusals.id, at, count, code, cause, iif(isAtRelay, reason || ' Your relay refused it while you were away.', reason) AS reason, agents.slug AS agent, contacts.id AS contactId, contacts.name AS contact,
             keys.prefix AS keyPrefix, clientAddress
           FROM refusals LEFT JOIN agents ON agents.id = refusals.agentId LEFT JOIN keys ON keys.id = keyId
             LEFT JOIN contacts ON contacts.id = coalesce(refusals.contactId, keys.contactId)
           ORDER BY at DESC, refusals.id DESC`,
        )
        .all();
    },
  };
}
