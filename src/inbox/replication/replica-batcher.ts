// Turns the stored jobs into batches of sealed replicas, and keeps count of what the relay has.
import type { Directory } from '../../a2a/directory.ts';
import { MB } from '../../shared/limits.ts';
import {
  REPLICAS_PER_CALL,
  REPLICA_BYTES,
  sealReplica,
  type SealedReplica,
  taskTag,
} from '../../tunnel/task-replica.ts';
import { NO_BYTES } from '../../shared/bytes.ts';
import { digestOf, type Welcome } from '../../tunnel/protocol.ts';
import { boxSealer, type SealBox } from '../../tunnel/sealing.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { deletedSnapshot, findDeleted } from '../tasks/deleted.ts';
import { isQuarantined, taskById } from '../tasks/rows.ts';
import { hasNote } from '../tasks/entries.ts';
import { RecoveryRecords } from './recovery-record.ts';
import { replicaJson } from './replica-json.ts';
import { sealingKeyPair } from '../../tunnel/keys.ts';
import { readOffer } from '../tasks/key-offer-status.ts';

const BATCH_BYTES = MB;
/** The part of an owner's room at the relay that one agent's strangers may fill. */
const STRANGERS_SHARE = 1 / 8;

const TOO_LARGE = `This answer is over ${REPLICA_BYTES / MB} MB, which your relay does not keep. Its caller can collect it only while this computer is on.`;

interface ReplicationJob {
  seq: number;
  taskId: string;
  contactId: string;
  /** The id of a held request that was replayed for the task. */
  letterId: string | null;
}

/** A row of `relayCopies`. */
interface Published {
  taskId: string;
  contactId: string;
  bytes: number;
  sealedTo: string;
  /** No caller can read it. This is not stored. */
  isCut?: boolean;
}

/** Who can open a contact's replicas. Nobody, for one that is blocked or has no key left. */
interface Readers {
  keys: string[];
  /** It includes the laptop's own key, so that the replicas of Intray 0.1.0 count as sealed to others. */
  digest: string;
  /** A stranger has no key, so each of their tasks is sealed to its own id. */
  isAnonymous: boolean;
}

export interface Batch {
  replicas: SealedReplica[];
  /** Call this once the relay has the batch. */
  confirm(tx: Transaction): void;
}

/** The owner's own contact gets no replicas. */
function readersIn({ contacts, keys, identityKey }: Directory): Map<string, Readers> {
  const live = Map.groupBy(
    keys.filter((key) => key.revokedAt === null),
    (key) => key.contactId,
  );
  const callers = contacts.filter((contact) => contact.kind !== 'owner');
  return new Map(
    callers.map(({ id, trust, kind }) => {
      const own = trust === 'blocked' ? [] : (live.get(id) ?? []).map((key) => key.sealingKey);
      return [
        id,
        {
          keys: own,
          digest: digestOf([...own, identityKey].join()).slice(0, 12),
          isAnonymous: kind === 'anonymous',
        },
      ];
    }),
  );
}

/** For when the relay may no longer have what this inbox published. */
export function queueAllReplicas(tx: Transaction): void {
  tx.sql(
    'INSERT INTO relayJobs (taskId, contactId) SELECT taskId, contactId FROM relayCopies ORDER BY updatedAt',
  ).run();
  tx.sql('DELETE FROM relayCopies').run();
}

/** Serves one connection, during which nothing else writes `relayCopies`. */
export class ReplicaBatcher {
  readonly #core: TaskCore;
  readonly #limits: Pick<Welcome, 'contactCopies' | 'ownerCopyBytes'>;
  #readers: { of: Directory; byContact: Map<string, Readers> } | undefined;
  /** Contacts that may have more replicas than the relay allows. */
  readonly #grown: Set<string>;
  readonly #records: RecoveryRecords;
  #bytes: number;

  constructor(core: TaskCore, limits: Welcome) {
    const { sql } = core.store;
    this.#core = core;
    this.#limits = limits;
    this.#records = new RecoveryRecords(core.identity);
    this.#grown = new Set(sql<string>('SELECT DISTINCT contactId FROM relayCopies').pluck().all());
    this.#bytes = sql<number>('SELECT total(bytes) FROM relayCopies').pluck().get() ?? 0;
  }

  /** Queues every replica that was sealed to other keys than its contact has now. */
  reseal(tx: Transaction, directory: Directory): void {
    const stale = tx.sql(
      `INSERT INTO relayJobs (taskId, contactId)
       SELECT taskId, contactId FROM relayCopies WHERE contactId = ? AND sealedTo <> ? ORDER BY updatedAt`,
    );
    for (const [contactId, { digest }] of this.#readersOf(directory)) stale.run(contactId, digest);
  }

  /** Null when the relay is up to date. */
  nextBatch(): Batch | null {
    const { store } = this.#core;
    const replicas = new Map<string, SealedReplica & { taskId: string }>();
    const kept: Published[] = [];
    const sealers = new Map<string, SealBox>();
    let bytes = 0;
    let lastJob = 0;

    for (const job of store
      .sql<ReplicationJob>('SELECT * FROM relayJobs ORDER BY seq LIMIT ?')
      .all(REPLICAS_PER_CALL)) {
      const { taskId, contactId, letterId: heldId } = job;
      let replica = replicas.get(`${contactId} ${taskId}`);
      if (!replica && bytes >= BATCH_BYTES) break;
      if (!replica) {
        const { box, row } = this.#seal(job, sealers);
        replica = { taskId, contactId, tag: taskTag(taskId), letterIds: [], box };
        replicas.set(`${contactId} ${taskId}`, replica);
        bytes += box.length;
        if (row) kept.push(row);
      }
      if (heldId !== null) replica.letterIds.push(heldId);
      lastJob = job.seq;
    }
    for (const { taskId, contactId } of this.#overflow()) {
      const key = `${contactId} ${taskId}`;
      if (!replicas.has(key))
        replicas.set(key, { taskId, contactId, tag: taskTag(taskId), letterIds: [], box: NO_BYTES });
    }
    if (replicas.size === 0) return null;
    const all = [...replicas.values()];
    return { replicas: all, confirm: (tx) => this.#confirm(tx, all, kept, lastJob) };
  }

  #readersOf(directory: Directory): Map<string, Readers> {
    if (this.#readers?.of !== directory) this.#readers = { of: directory, byContact: readersIn(directory) };
    return this.#readers.byContact;
  }

  #seal(
    { taskId, contactId }: ReplicationJob,
    sealers: Map<string, SealBox>,
  ): { box: Buffer; row?: Published } {
    const { store, directory } = this.#core;
    const readers = this.#readersOf(directory.get()).get(contactId);
    const task = readers && taskById(store, taskId);
    const deleted = readers && !task ? findDeleted(store, taskId, contactId) : undefined;
    if (!readers || (!deleted && task?.contactId !== contactId)) return { box: NO_BYTES };
    let json: string | null = null;
    let isCut = false;
    const keys = readers.isAnonymous ? [sealingKeyPair(taskId).publicKey] : readers.keys;
    if (keys.length > 0 && task) ({ json, isCut } = replicaJson(store, task, readers.isAnonymous));
    if (keys.length > 0 && deleted) json = deletedSnapshot(store, deleted, REPLICA_BYTES).json;
    let box = NO_BYTES;
    if (json !== null) {
      const { publicKey } = this.#records;
      const sealBox = isCut
        ? boxSealer([publicKey])
        : (sealers.get(contactId) ?? boxSealer([...keys, publicKey]));
      if (!readers.isAnonymous && !isCut) sealers.set(contactId, sealBox);
      const operationIds = store
        .sql<string>('SELECT id FROM operations WHERE taskId = ?')
        .pluck()
        .all(taskId);
      const stranger =
        readers.isAnonymous && task
          ? { isApproved: !isQuarantined(task), offer: readOffer(store, task) }
          : undefined;
      box = sealReplica(sealBox, taskId, json, operationIds, stranger);
      box = task
        ? this.#records.addTo(box, store, task)
        : this.#records.addDeletionTo(box, taskId, contactId);
    }
    // The row is kept even when no key can read it, so that `reseal` publishes the task for a new key.
    return {
      box,
      row: { taskId, contactId, bytes: box.length, sealedTo: readers.digest, isCut },
    };
  }

  /** Requests that were never approved go first, so that a flood pushes out no reply. */
  #strangersOverflow(contactId: string): Published[] {
    const { contactCopies, ownerCopyBytes } = this.#limits;
    return this.#core.store
      .sql<Published>(
        `SELECT taskId, contactId FROM (
           SELECT taskId, relayCopies.contactId, count(*) OVER kept AS copies, sum(relayCopies.bytes) OVER kept AS size
           FROM relayCopies LEFT JOIN tasks ON id = taskId WHERE relayCopies.contactId = ?
           WINDOW kept AS (ORDER BY bucket IN ('requests', 'dismissed') IS NOT 0, relayCopies.updatedAt DESC))
         WHERE copies > ? OR size > ? LIMIT ?`,
      )
      .all(contactId, contactCopies, ownerCopyBytes * STRANGERS_SHARE, REPLICAS_PER_CALL);
  }

  /** The oldest replicas that must be withdrawn to stay within the relay's limits. */
  #overflow(): Published[] {
    const { sql } = this.#core.store;
    for (const contactId of this.#grown) {
      const beyond = this.#readersOf(this.#core.directory.get()).get(contactId)?.isAnonymous
        ? this.#strangersOverflow(contactId)
        : sql<Published>(
            'SELECT taskId, contactId FROM relayCopies WHERE contactId = ? ORDER BY updatedAt DESC LIMIT ? OFFSET ?',
          ).all(contactId, REPLICAS_PER_CALL, this.#limits.contactCopies);
      if (beyond.length > 0) return beyond;
      this.#grown.delete(contactId);
    }
    let excess = this.#bytes - this.#limits.ownerCopyBytes;
    if (excess <= 0) return [];
    return sql<Published>('SELECT * FROM relayCopies ORDER BY updatedAt LIMIT ?')
      .all(REPLICAS_PER_CALL)
      .filter(({ bytes }) => (excess -= bytes) + bytes > 0);
  }

  #noteTooLarge(tx: Transaction, taskId: string): void {
    const task = taskById(tx, taskId);
    if (!task || hasNote(tx, task.seq, TOO_LARGE)) return;
    this.#core.changes.addNote(tx, task, TOO_LARGE);
    tx.afterCommit(() => this.#core.ownerEvents.changed('tasks', taskId));
  }

  #confirm(
    tx: Transaction,
    replaced: Pick<ReplicationJob, 'taskId' | 'contactId'>[],
    kept: Published[],
    lastJob: number,
  ): void {
    const remove = tx
      .sql<number>('DELETE FROM relayCopies WHERE contactId = ? AND taskId = ? RETURNING bytes')
      .pluck();
    let growth = 0;
    for (const { contactId, taskId } of replaced) growth -= remove.get(contactId, taskId) ?? 0;
    // The column counts publications, so that a wrong clock cannot choose which replicas are withdrawn.
    let order = tx.sql<number | null>('SELECT max(updatedAt) FROM relayCopies').pluck().get() ?? 0;
    for (const { taskId, contactId, bytes, sealedTo, isCut } of kept) {
      if (isCut) this.#noteTooLarge(tx, taskId);
      tx.sql(
        'INSERT INTO relayCopies (taskId, contactId, updatedAt, bytes, sealedTo) VALUES (?, ?, ?, ?, ?)',
      ).run(taskId, contactId, ++order, bytes, sealedTo);
      this.#grown.add(contactId);
      growth += bytes;
    }
    tx.sql('DELETE FROM relayJobs WHERE seq <= ?').run(lastJob);
    tx.afterCommit(() => (this.#bytes += growth));
  }
}
