// Replays a batch of held requests in order. The relay deletes each only after its commit here.
import { type ReplayResult, replayHeld } from '../../a2a/server/replay-held.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Inbox } from '../../inbox/inbox.ts';
import { reportRejected } from '../../inbox/replication/rejected-held-requests.ts';
import { noteReplayed, wasReplayed } from '../../inbox/replication/replayed-requests.ts';
import { sealingKeyPair } from '../../tunnel/keys.ts';
import type { MailCall } from '../../tunnel/protocol.ts';
import type { IncomingCall } from '../../tunnel/transport/calls.ts';
import { createMailDownloads, type OpenedBatch, type OpenedRequest } from './mail-download.ts';

/** Keeps one commit from blocking the event loop for long. */
const REQUESTS_PER_COMMIT = 64;
const DAMAGED =
  "A message was damaged while the relay held it, and cannot be read. Tell the relay's operator.";

/** Takes a batch from one sender's queue, or the empty one that ends a drain. Returns how many, from the first on, the relay may delete. */
export type ReplayHeldRequests = (
  offer: MailCall,
  call: IncomingCall,
  clockAheadMs: number,
) => Promise<number>;

export function createReplayer(inbox: Inbox): ReplayHeldRequests {
  const { tenant, store, log, identity, membership } = inbox;
  const downloads = createMailDownloads(inbox.home, sealingKeyPair(identity.secret));
  /** Why each contact's queue is stuck, so that the relay's retries do not repeat the log line. */
  const stuckOn = new Map<string, string>();

  /** No later try could open it, and it would hold up the mail behind it for ever. */
  function reportDamaged(): void {
    log.error({}, 'a held message was damaged at the relay, and cannot be read');
    const error = new IntrayError('unavailable', DAMAGED);
    tenant.onRejected?.({ error, agentId: null, contactId: null, keyId: null, clientAddress: null });
  }

  async function replayBatch(batch: OpenedBatch, clockAheadMs: number): Promise<number> {
    /** Null stands for a damaged request, which is skipped. */
    const replays: Promise<{ held: OpenedRequest; result: ReplayResult } | null>[] = [];
    const uncommittedTasks = new Set<string>();
    let isStuck = false;

    for (const held of batch) {
      if (!held) {
        reportDamaged();
        replays.push(Promise.resolve(null));
        continue;
      }
      if (wasReplayed(store, held)) {
        replays.push(Promise.resolve({ held, result: { status: 'applied' } }));
        continue;
      }
      if (uncommittedTasks.size >= REQUESTS_PER_COMMIT || uncommittedTasks.has(held.taskId)) {
        await Promise.all(replays);
        uncommittedTasks.clear();
      }
      if (isStuck) break;
      uncommittedTasks.add(held.taskId);
      // Writes commit in the order in which they are queued, so the next request may start once this one's is.
      const next = Promise.withResolvers<void>();
      const beforeSend = (): void => {
        if (isStuck) throw new IntrayError('unavailable', 'An earlier message has to go first.');
        next.resolve();
      };
      replays.push(
        replayHeld(tenant, { ...held, clockAheadMs }, log, beforeSend).then((result) => {
          isStuck ||= result.status === 'try-later';
          next.resolve();
          return { held, result };
        }),
      );
      await next.promise;
    }

    const done = [];
    for (const replay of await Promise.all(replays)) {
      if (replay?.result.status === 'try-later') {
        const { contactId } = replay.held;
        const { code, message: cause } = replay.result.error;
        if (stuckOn.get(contactId) !== cause)
          log.warn({ contactId, code, cause }, 'held mail cannot be taken yet');
        stuckOn.set(contactId, cause);
        break;
      }
      if (replay) stuckOn.delete(replay.held.contactId);
      done.push(replay);
    }
    const handled = done.filter((replay) => replay !== null);
    await store.write((tx) => {
      for (const { held, result } of handled) {
        noteReplayed(tx, held);
        membership.addJob(tx, held.taskId, held.contactId, held.id);
        if (result.status === 'rejected') reportRejected(tx, inbox, held, result);
      }
    });
    return done.length;
  }

  return async (offer, call, clockAheadMs) => {
    if (call.body?.length !== 0)
      return downloads.fetch(offer, call, (batch) => replayBatch(batch, clockAheadMs));
    if (offer.waiting === 0) await downloads.clear();
    return 0;
  };
}
