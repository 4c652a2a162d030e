import { randomUUID } from 'node:crypto';
import type { Backend, RequestContext } from '../../a2a/backend.ts';
import { formatBytes, KB, LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Part } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from './task-core.ts';
import { addUses, findFile } from '../files/uses.ts';
import type { TaskRow } from './rows.ts';
import type { TaskListener } from './changes.ts';

export interface Uploads extends Pick<Backend, 'upload'> {
  /** The caller's own uploads as file parts. */
  partsFor(context: RequestContext, ids: readonly string[]): Part[];
  /** Links the uploads to the task, so that they are deleted with it. */
  noteUse(tx: Transaction, task: TaskRow, ids: readonly string[]): void;
}

// Each upload counts this much extra against the quota, so that many empty files are bounded too.
const ROW_BYTES = 4 * KB;

/** Files that a caller uploads first, and attaches to a message later through the invoke API. */
export function createUploads({ store, clock, gate, reclaimer }: TaskCore): Uploads {
  const { sql } = store;

  const expiry = gate.scheduleExpiry('uploads', async (now) => {
    const oldest = sql<{ id: string; createdAt: number }>(
      'SELECT id, createdAt FROM uploads ORDER BY rowid',
    ).get();
    if (!oldest) return null;
    const expiresAt = oldest.createdAt + LIMITS.uploadKeptMs;
    if (expiresAt > now) return expiresAt;
    await store.write((tx) => tx.sql('DELETE FROM uploads WHERE id = ?').run(oldest.id));
    reclaimer.runBy(0);
    return now;
  });

  return {
    upload: ({ contact }, { name, mediaType, file, size }) =>
      store.write((tx) => {
        const limit = LIMITS.uploadBytesPerContact;
        const used = sql<number>(
          'SELECT total(size + ?) FROM uploads JOIN files ON files.id = fileId WHERE contactId = ?',
        )
          .pluck()
          .get(ROW_BYTES, contact.id);
        if ((used ?? 0) + size > limit)
          throw new IntrayError(
            'quota_exceeded',
            `Uploads are limited to ${formatBytes(limit)} a day. Send the file as a part of a message instead.`,
            { retryAfterSeconds: 3600 },
          );
        const id = randomUUID();
        addUses(tx, [`upload ${id}`, null], [{ file, size, filename: name, mediaType }]);
        tx.sql('INSERT INTO uploads (id, contactId, createdAt, fileId) VALUES (?, ?, ?, ?)').run(
          id,
          contact.id,
          clock.now(),
          file,
        );
        tx.afterCommit(() => expiry.runBy(clock.now() + LIMITS.uploadKeptMs));
        return { id };
      }),

    noteUse(tx, task, ids) {
      for (const id of ids)
        tx.sql('INSERT OR IGNORE INTO uploadUses (taskSeq, uploadId) VALUES (?, ?)').run(task.seq, id);
    },

    partsFor({ contact }, ids) {
      let room: number = LIMITS.requestBytes;
      const tooLarge = `The attachments come to more than ${formatBytes(room)}. Send them in several messages.`;
      return ids.map((id, index) => {
        const field = `attachments[${index}].file_id`;
        const fileId = sql<number>('SELECT fileId FROM uploads WHERE id = ? AND contactId = ?')
          .pluck()
          .get(id, contact.id);
        const file = fileId !== undefined && findFile(store, [`upload ${id}`, null], fileId);
        if (!file)
          throw new IntrayError(
            'invalid_params',
            `${field} is not a file that you uploaded in the last day. Upload it again.`,
            { field },
          );
        room -= file.size;
        if (room < 0) throw new IntrayError('too_large', tooLarge, { field });
        return { file: file.file, size: file.size, filename: file.name, mediaType: file.mediaType };
      });
    },
  };
}

/** Deletes the uploads that a deleted task was made from. */
export const uploadCleanup: TaskListener = {
  beforeRemoval(tx, task) {
    if (task.hasFiles)
      tx.sql('DELETE FROM uploads WHERE id IN (SELECT uploadId FROM uploadUses WHERE taskSeq = ?)').run(
        task.seq,
      );
  },
};
