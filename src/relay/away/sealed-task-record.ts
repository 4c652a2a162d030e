import type { RequestContext } from '../../a2a/backend.ts';
import { readJson } from '../../shared/json.ts';
import { KB } from '../../shared/limits.ts';
import { taskTag, unsealReplica } from '../../tunnel/task-replica.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import { type KeyPair, sealingKeyPair } from '../../tunnel/keys.ts';
import { unsealBox } from '../../tunnel/sealing.ts';
import { contactTasksPrefix } from '../store/store-keys.ts';
import { modify, type RelayStore } from '../store/store.ts';
import { bytesOf, recordOf, type TaskRecord } from './records.ts';
import type { Sealers } from './sealers.ts';
import { type PendingChange, type ProjectedTask, projectTask } from './projected-task.ts';

/** Once a task's pending changes reach this size, later ones are stored without their message. */
const PENDING_BYTES = 256 * KB;

/** Stored pending changes are sealed under this label, so it must never change. */
const pendingLabel = (taskId: string): string => `notes ${taskId}`;

/** `letterId` is the stored key for the id of the held request that makes the change. */
type StoredChange = PendingChange & { letterId: string };

/**
 * Reads and changes a task's record during one request. The decryption key is derived from the caller's key
 * or, for an anonymous caller, from the task's id, and is not kept after the request.
 */
export class SealedTaskRecord {
  readonly #store: RelayStore;
  readonly #key: string;
  readonly #taskId: string;
  readonly #secret: string;
  readonly #requestBytes: number;
  readonly #arrivedAt: number;
  #derived: KeyPair | undefined;

  constructor(store: RelayStore, ownerId: string, context: RequestContext, taskId: string) {
    this.#store = store;
    this.#key = contactTasksPrefix(ownerId, context.contact.id) + taskTag(taskId);
    this.#taskId = taskId;
    this.#secret = context.key?.secret ?? taskId;
    this.#requestBytes = context.body.size;
    this.#arrivedAt = context.request.arrival.at;
  }

  get #pair(): KeyPair {
    return (this.#derived ??= sealingKeyPair(this.#secret));
  }

  /** Null if there is no record, or this caller cannot decrypt all of it. */
  async read(): Promise<ProjectedTask | null> {
    const record = recordOf(await this.#store.get(this.#key));
    const replica =
      record.replica.length > 0 ? unsealReplica(this.#pair, this.#taskId, record.replica) : undefined;
    const pending = this.#pendingIn(record);
    // A key that could not open the earlier changes has left them out when it added its own.
    if (replica === null || pending?.length !== record.heldRequestIds.length) return null;
    // The laptop may be away when an offered key should be withdrawn.
    if (replica?.stranger?.offer && replica.stranger.offer.expiresAt <= this.#arrivedAt)
      delete replica.stranger.offer;
    return projectTask(this.#taskId, replica ?? null, pending);
  }

  /** The task as the laptop last published it. */
  async readReplica(): Promise<ProjectedTask | null> {
    const { replica } = recordOf(await this.#store.get(this.#key));
    return replica.length > 0 ? unsealReplica(this.#pair, this.#taskId, replica) : null;
  }

  /** While this is set, no node stores a new replica of the task. */
  setCanceling(isCanceling: boolean): Promise<void> {
    return modify(this.#store, this.#key, (stored) =>
      stored ? bytesOf({ ...recordOf(stored), isCanceling: isCanceling || undefined }) : undefined,
    );
  }

  /** `recipients` are the public halves of the contact's unrevoked keys, if it has any. */
  add(heldRequestId: string, change: PendingChange, recipients: string[], sealers: Sealers): Promise<void> {
    const isSmall = this.#requestBytes <= PENDING_BYTES;
    const sealBox = sealers.to(recipients.length > 0 ? recipients : [this.#pair.publicKey]);
    return modify(this.#store, this.#key, (stored) => {
      const record = recordOf(stored);
      const earlier = this.#pendingIn(record) ?? [];
      const whole = isSmall ? jsonBytes([...earlier, { ...change, letterId: heldRequestId }]) : null;
      const json =
        whole && whole.length <= PENDING_BYTES
          ? whole
          : jsonBytes([...earlier, { ...change, letterId: heldRequestId, message: undefined }]);
      const pending = sealBox(json, pendingLabel(this.#taskId));
      return bytesOf({ ...record, heldRequestIds: [...record.heldRequestIds, heldRequestId], pending });
    });
  }

  #pendingIn({ pending, heldRequestIds }: TaskRecord): StoredChange[] | null {
    if (heldRequestIds.length === 0) return [];
    const json = unsealBox(this.#pair, pending, pendingLabel(this.#taskId));
    const stillPending = new Set(heldRequestIds);
    return (
      json &&
      (readJson(json.toString()) as StoredChange[]).filter((change) => stillPending.has(change.letterId))
    );
  }
}
