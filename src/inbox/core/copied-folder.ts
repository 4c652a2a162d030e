// Tells a copy of the data folder from the one that was started last time.
import { statSync } from 'node:fs';
import type { Store } from '../../sqlite/store.ts';

/** An answer that was in its undo window when a copy was made may have been taken back since, so the copy does not send it. */
export const HOLD_BACK_PENDING_ANSWERS = `UPDATE pendingAnswers SET sendsAt = 0, answer = json_set(answer, '$.isRestored', json('true'))`;

export async function noticeCopy(store: Store): Promise<void> {
  // A file system may give a new file the number of one that was just deleted.
  const { ino, birthtimeNs } = statSync(store.db.name, { bigint: true });
  const fileId = `${ino} ${birthtimeNs}`;
  const earlier = store.sql<string | null>('SELECT fileId FROM identity').pluck().get();
  if (earlier === fileId) return;
  await store.write((tx) => {
    if (earlier !== null) {
      tx.sql(HOLD_BACK_PENDING_ANSWERS).run();
      // An allowance may have been spent or stopped since the copy was made.
      tx.sql('UPDATE turns SET allowed = 0 WHERE allowed').run();
      // An invitation may have been used or withdrawn since.
      tx.sql('DELETE FROM invitations').run();
      // The other copy may have had the answer that an introduction waits for. One that comes later still completes it.
      tx.sql(
        `UPDATE introductions SET state = 'failed', problem = ?, keyToGive = NULL, nextAttemptAt = NULL
         WHERE state IN ('asking', 'proving') AND answerId IS NULL`,
      ).run('This inbox was restored or moved before the introduction had finished.');
      // So may a device have been revoked.
      tx.sql('DELETE FROM devices').run();
    }
    tx.sql('UPDATE identity SET fileId = ?').run(fileId);
  });
}
