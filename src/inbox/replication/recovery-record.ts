// The last piece of each replica's box, which only the laptop can open. It signs the replica, and says what the
// owner knows of the task and its caller does not.
import { sign, verify } from 'node:crypto';
import type { TaskState } from '../../a2a/model/a2a-types.ts';
import { readJson } from '../../shared/json.ts';
import type { Reader } from '../../sqlite/store.ts';
import { type KeyPair, sealingKeyPair } from '../../tunnel/keys.ts';
import { digestOf } from '../../tunnel/protocol.ts';
import { boxSealer, unsealBox } from '../../tunnel/sealing.ts';
import { REPLICA_HISTORY_BYTES, type TaskReplica, unsealReplica } from '../../tunnel/task-replica.ts';
import { pack, unpack } from '../../tunnel/pack.ts';
import { jsonBytes, NO_BYTES } from '../../shared/bytes.ts';
import type { Identity } from '../core/identity.ts';
import { contactById, type ContactRow } from '../directory/contacts.ts';
import { type Claim, readClaim } from '../tasks/introductions.ts';
import { isQuarantined, type TaskRow } from '../tasks/rows.ts';
import { readStranger } from '../tasks/strangers.ts';
import { type WebhookRow, webhooksEverOn } from '../webhooks/rows.ts';
import { replayedFor } from './replayed-requests.ts';

const LABEL = 'intray recovery';
const SIGNATURE_BYTES = 64;

/** The columns of `entries` that go with a message. */
export interface EntryFacts {
  at: number;
  side: 'them' | 'us';
  state: TaskState | null;
  author: string | null;
  approvedBy: string | null;
  findings: string | null;
}

interface RecoveryRecord extends Pick<
  TaskRow,
  'seq' | 'id' | 'namedContext' | 'createdAt' | 'updatedAt' | 'flagged' | 'unread' | 'subject'
> {
  format: 1;
  /** Of the replica's encrypted content, which the signature therefore covers. */
  digest: string;
  contact: ContactRow;
  /** For an anonymous task: the name that its sender gave, and the contact that they became. */
  stranger?: { name: string | null; trustedAs: ContactRow | null };
  /** For an open request to connect. */
  claim?: Claim;
  isQuarantined: boolean;
  /** One for each of the task's messages, oldest first. */
  entries: EntryFacts[];
  /** The held requests that have been replayed for it, which a relay that goes back to a backup offers again. */
  heldIds: string[];
  /** With those that its caller has deleted, so that a restored inbox deletes them too. */
  webhooks?: WebhookRow[];
}

/** All that is recorded of a deleted task, whose replica only says how it ended. */
interface DeletionRecord extends Pick<RecoveryRecord, 'format' | 'digest' | 'seq' | 'id'> {
  contact: { id: string };
  isDeleted: true;
}

export interface VerifiedReplica extends TaskReplica {
  record: RecoveryRecord;
}

export interface VerifiedDeletion extends TaskReplica {
  record: DeletionRecord;
}

export const isDeletion = (replica: VerifiedReplica | VerifiedDeletion): replica is VerifiedDeletion =>
  'isDeleted' in replica.record;

const signed = (json: Buffer): Buffer => Buffer.concat([Buffer.from(LABEL), json]);
const digestOfContent = (box: Buffer): string => digestOf(unpack(box)[0] ?? NO_BYTES);

export class RecoveryRecords {
  readonly #signing: KeyPair;
  readonly #sealing: KeyPair;
  readonly #sealBox;

  constructor({ secret, signing }: Identity) {
    this.#signing = signing;
    this.#sealing = sealingKeyPair(secret);
    this.#sealBox = boxSealer([this.#sealing.publicKey]);
  }

  /** Every replica must be sealed to this as well. */
  get publicKey(): string {
    return this.#sealing.publicKey;
  }

  addTo(box: Buffer, store: Reader, task: TaskRow): Buffer {
    const { seq, id, namedContext, createdAt, updatedAt, flagged, unread, subject } = task;
    const entries = store.sql<EntryFacts>(
      `SELECT at, side, state, author, approvedBy, findings FROM entries WHERE taskSeq = ? AND side <> 'note' ORDER BY seq`,
    );
    const stranger = readStranger(store, task);
    const webhooks = webhooksEverOn(store, task.seq);
    return this.#append(box, {
      format: 1,
      digest: digestOfContent(box),
      seq,
      id,
      namedContext,
      createdAt,
      updatedAt,
      flagged,
      unread,
      // Only a replica with no history needs it, as even a small request's may be.
      subject: stranger || task.bytes > REPLICA_HISTORY_BYTES ? subject : '',
      contact: contactById(store, task.contactId),
      stranger: stranger && {
        name: stranger.name,
        trustedAs: stranger.contactId === null ? null : contactById(store, stranger.contactId),
      },
      claim: readClaim(store, task),
      isQuarantined: isQuarantined(task),
      entries: entries.all(task.seq),
      heldIds: replayedFor(store, task.seq),
      webhooks: webhooks.length > 0 ? webhooks : undefined,
    });
  }

  addDeletionTo(box: Buffer, id: string, contactId: string): Buffer {
    const digest = digestOfContent(box);
    return this.#append(box, { format: 1, digest, seq: 0, id, contact: { id: contactId }, isDeleted: true });
  }

  #append(box: Buffer, record: RecoveryRecord | DeletionRecord): Buffer {
    const json = jsonBytes(record);
    const signature = sign(null, signed(json), this.#signing.privateKey);
    return Buffer.concat([box, pack([this.#sealBox(Buffer.concat([signature, json]), LABEL)])]);
  }

  /** Null for a replica that this inbox did not sign, that has been changed, or that Intray 0.1.0 published. */
  open(box: Buffer): VerifiedReplica | VerifiedDeletion | null {
    try {
      const plain = unsealBox(this.#sealing, unpack(box).at(-1) ?? NO_BYTES, LABEL) ?? NO_BYTES;
      const [signature, json] = [plain.subarray(0, SIGNATURE_BYTES), plain.subarray(SIGNATURE_BYTES)];
      if (!verify(null, signed(json), this.#signing.privateKey, signature)) return null;
      const record = readJson(json.toString()) as RecoveryRecord;
      const replica = record.digest === digestOfContent(box) && unsealReplica(this.#sealing, record.id, box);
      return replica ? { ...replica, record } : null;
    } catch {
      return null;
    }
  }
}
