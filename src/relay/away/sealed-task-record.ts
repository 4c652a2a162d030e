import type { RequestContext } from '../../a2a/backend.ts';
import { KB } from '../../shared/limits.ts';
import { taskTag, unsealReplica } from '../../tunnel/task-replica.ts';
import { jsonBytes } from '../../tunnel/transport/frames.ts';
import { type KeyPair, sealingKeyPair } from '../../tunnel/keys.ts';
import { boxSealer, unsealBox } from '../../tunnel/sealing.ts';
import { contactTasksPrefix } from '../store/store-keys.ts';
import { modify, type RelayStore } from '../store/store.ts';
import { bytesOf, recordOf, type TaskRecord } from './records.ts';
import { type PendingChange, type ProjectedTask, projectTask } from './projected-task.ts';

/** Once a task's notes come to this, later ones leave their message out. */
const NOTES_BYTES = 256 * KB;

type FiledNote = PendingChange & { letterId: string };

/**
 * One task's record, as one request can open it. The key that was presented opens it; a caller with none
 * has the task's id as its only secret, so that does. Nothing that opens it outlasts the request.
 */
export class SealedTaskRecord {
  readonly #store: RelayStore;
  readonly #key: string;
  readonly #taskId: string;
  readonly #secret: string;
  readonly #requestBytes: number;
  #derived: KeyPair | undefined;

  constructor(store: RelayStore, ownerId: string, call: RequestContext, taskId: string) {
    this.#store = store;
    this.#key = contactTasksPrefix(ownerId, call.contact.id) + taskTag(taskId);
    this.#taskId = taskId;
    this.#secret = call.key?.secret ?? taskId;
    this.#requestBytes = call.body.length;
  }

  get #pair(): KeyPair {
    return (this.#derived ??= sealingKeyPair(this.#secret));
  }

  /** Null if there is no record, or any of it is closed to this caller. */
  async read(): Promise<ProjectedTask | null> {
    const record = recordOf(await this.#store.get(this.#key));
    const copy = record.copy.length > 0 ? unsealReplica(this.#pair, this.#taskId, record.copy) : undefined;
    const notes = this.#notesIn(record);
    return notes && copy !== null ? projectTask(this.#taskId, copy ?? null, notes) : null;
  }

  /** `recipients` are the contact's live keys, if it has any. */
  add(letterId: string, note: PendingChange, recipients: string[]): Promise<void> {
    const isSmall = this.#requestBytes <= NOTES_BYTES;
    const sealBox = boxSealer(recipients.length > 0 ? recipients : [this.#pair.publicKey]);
    return modify(this.#store, this.#key, (stored) => {
      const record = recordOf(stored);
      const earlier = this.#notesIn(record) ?? [];
      const whole = isSmall ? jsonBytes([...earlier, { ...note, letterId }]) : null;
      const json =
        whole && whole.length <= NOTES_BYTES
          ? whole
          : jsonBytes([...earlier, { ...note, letterId, message: undefined }]);
      const notes = sealBox(json, `notes ${this.#taskId}`);
      return bytesOf({ ...record, letterIds: [...record.letterIds, letterId], notes });
    });
  }

  #notesIn({ notes, letterIds }: TaskRecord): FiledNote[] | null {
    if (letterIds.length === 0) return [];
    const json = unsealBox(this.#pair, notes, `notes ${this.#taskId}`);
    const pending = new Set(letterIds);
    return json && (JSON.parse(json.toString()) as FiledNote[]).filter((note) => pending.has(note.letterId));
  }
}
