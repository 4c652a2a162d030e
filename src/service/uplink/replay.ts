// Held mail enters by the same door as a live request, and the relay deletes it only after the commit.
import type { A2aRequestHandler, Tenant } from '../../a2a/backend.ts';
import type { ResponseWriter } from '../../a2a/server/http-types.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Inbox } from '../../inbox/inbox.ts';
import { type Dropped, reportDropped } from '../../inbox/replication/rejected-held-requests.ts';
import type { Membership } from '../../inbox/replication/membership.ts';
import { withinLimit } from '../../tunnel/transport/calls.ts';
import { sealingKeyPair } from '../../tunnel/keys.ts';
import { type HeldRequest, unsealHeldRequest } from '../../tunnel/held-request.ts';

/** Keeps one turn of the event loop short. */
const LETTERS_A_COMMIT = 64;
const DAMAGED =
  "A message was damaged while the relay held it, and cannot be read. Tell the relay's operator.";

/** Gives how many of one lane's letters, from the first on, are done with. */
export type ReplayHeldRequests = (sealed: Buffer[]) => Promise<number>;

/** Keeps the status alone, since the caller had its answer from the relay. */
class Verdict implements ResponseWriter {
  /** A full disk or a full Requests folder will pass. Any other refusal is the last word on the letter. */
  isFinal = false;

  send(status: number): void {
    this.isFinal = status !== 429 && status < 500;
  }
  open(): void {}
  write(): number {
    return 0;
  }
  end(): void {}
  abort(): void {}
  onGone(): void {}
}

export function createReplayer(
  inbox: Inbox,
  requestHandler: A2aRequestHandler,
  membership: Membership,
): ReplayHeldRequests {
  const { tenant, store, log, identity } = inbox;
  const pair = sealingKeyPair(identity.secret);
  const dropped = new WeakMap<HeldRequest, Dropped>();

  function open(sealed: Buffer): HeldRequest | null {
    try {
      return unsealHeldRequest(pair, sealed);
    } catch {
      // No later try could open it, and it would hold up the mail behind it for ever.
      log.error({ bytes: sealed.length }, 'a held message was damaged at the relay, and cannot be read');
      const refusal = new IntrayError('unavailable', DAMAGED);
      tenant.onRejected?.({
        error: refusal,
        agentId: null,
        contactId: null,
        keyId: null,
        clientAddress: null,
      });
      return null;
    }
  }

  async function handle(through: Tenant, letter: HeldRequest): Promise<boolean> {
    const { request, body, agentId, contactId } = letter;
    const verdict = new Verdict();
    const arrival = { ...request.arrival, held: { agentId, contactId } };
    const readBody = async (limit: number): Promise<Buffer> => withinLimit(body, limit);
    const heldRefused: Tenant['heldRefused'] = (refusal, operation) =>
      dropped.set(letter, { refusal, operation });
    await requestHandler.handle({ ...through, heldRefused }, { ...request, arrival, readBody }, verdict);
    return verdict.isFinal;
  }

  /** A sender that is not trusted can meet the limit of Requests at any letter, and the next must not slip past it. */
  function canShareCommits(contactId: string | undefined): boolean {
    return tenant.directory().contacts.some(({ id, trust }) => id === contactId && trust === 'trusted');
  }

  return async (sealed) => {
    const letters: (HeldRequest | null)[] = [];
    const outcomes: Promise<boolean>[] = [];
    const uncommitted = new Set<string>();
    let onQueued: (() => void) | undefined;
    let hasFailed = false;
    let canShare: boolean | undefined;
    // Writes commit in the order in which they are queued, so the next letter may start as soon as this one is.
    const send: Tenant['backend']['send'] = (...given) => {
      if (hasFailed) throw new IntrayError('unavailable', 'An earlier message has to go first.');
      onQueued?.();
      return tenant.backend.send(...given);
    };
    const through = { ...tenant, backend: { ...tenant.backend, send } };

    for (const each of sealed) {
      const letter = open(each);
      canShare ??= canShareCommits(letter?.contactId);
      if (!canShare || uncommitted.size >= LETTERS_A_COMMIT || uncommitted.has(letter?.taskId ?? '')) {
        await Promise.all(outcomes);
        uncommitted.clear();
      }
      if (hasFailed) break;
      const queued = new Promise<void>((resolve) => (onQueued = resolve));
      const outcome = letter ? handle(through, letter) : Promise.resolve(true);
      letters.push(letter);
      outcomes.push(outcome.then((isDone) => ((hasFailed ||= !isDone), isDone)));
      if (letter) uncommitted.add(letter.taskId);
      await Promise.race([queued, outcomes.at(-1)]);
    }

    const delivered = [...(await Promise.all(outcomes)), false].indexOf(false);
    await store.write((tx) => {
      for (const letter of letters.slice(0, delivered)) {
        if (!letter) continue;
        membership.addJob(tx, letter.taskId, letter.contactId, letter.id);
        const cause = dropped.get(letter);
        if (cause) reportDropped(tx, inbox, letter, cause);
      }
    });
    return delivered;
  };
}
