// An inbox whose owner has used every feature for a long time. It is filled once, and each benchmark gets a copy.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { isQuick } from './figures.ts';
import { fillInbox } from './fill.ts';
import { scratch } from './servers.ts';

const given = process.argv.find((word) => word.startsWith('--sizes='))?.slice('--sizes='.length);

/** The numbers of tasks to compare, unless `--sizes=N,N` gives others. */
export const SIZES = given?.split(',').map(Number) ?? [1000, isQuick ? 20_000 : 1_000_000];

const label = (id: number, name: string, where: string): string => `
  INSERT INTO labels (id, key, name) VALUES (${id}, '${name}', '${name}');
  INSERT INTO taskLabels SELECT seq, ${id}, agentId, bucket, priority, setBacks, updatedAt FROM tasks WHERE ${where};`;

const contact = (id: string, kind: string, name: string, address: string, from = ''): string => `
  INSERT INTO contacts (id, agentId, kind, name, address, trust, sendsPerMinute, readsPerMinute, createdAt)
    SELECT ${id}, agents.id, '${kind}', ${name}, ${address}, 'trusted', 0, 0, 0 FROM agents ${from};`;

const BO = `(SELECT id FROM contacts WHERE kind = 'caller' AND name = 'bo')`;
const BOS_ADDRESS = `'https://bo.invalid/a2a/bo/main/'`;
const answered = (oneIn: number, at: number): string => `seq % ${oneIn} = ${at} AND bucket = 'done'`;

/** Whatever is rare is also old, which is the worst case for anything that reads from the newest task down. */
const HISTORY = `
  ${contact(`'contact_' || n`, 'caller', `'Silent ' || n`, 'NULL', ', (WITH counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted LIMIT 200) SELECT n FROM counted)')}

  ${contact(`'contact_remote'`, 'remote', `'bo'`, BOS_ADDRESS)}
  UPDATE contacts SET joinedTo = ${BO} WHERE id = 'contact_remote';
  INSERT INTO remotes (id, address, given, typed, cardAt, usedAt) VALUES ('remote_bo', ${BOS_ADDRESS}, ${BOS_ADDRESS}, 1, 0, 1);
  INSERT INTO connections (contactId, remoteId) VALUES (${BO}, 'remote_bo');
  UPDATE tasks SET direction = 'outgoing', bucket = 'sent', contactId = 'contact_remote'
    WHERE ${answered(10, 0)} AND contactId <> ${BO};
  INSERT INTO sentTasks (taskSeq, remoteId, state, remoteTaskId)
    SELECT seq, 'remote_bo', 'settled', id FROM tasks WHERE contactId = 'contact_remote';

  ${contact(`'contact_local'`, 'local', `'bench'`, `''`)}
  UPDATE tasks SET direction = 'local', bucket = 'done', contactId = 'contact_local'
    WHERE ${answered(10, 1)} AND contactId <> ${BO};
  INSERT INTO localRequests SELECT seq, 'question', NULL, 0 FROM tasks WHERE contactId = 'contact_local';

  INSERT INTO webhooks (taskSeq, id, taskId, contactId, dialect, url)
    SELECT seq, id, id, contactId, '1.0', 'https://bo.invalid/hook' FROM tasks WHERE ${answered(10, 2)};
  INSERT INTO deliveries (id, webhookSeq, taskState, taskMessages, state, createdAt)
    SELECT 'delivery_' || seq, seq, 'completed', 2, iif(seq < 20, 'dead', 'delivered'), 0 FROM webhooks;

  UPDATE tasks SET state = 'rejected', replySeq = NULL WHERE ${answered(200, 3)};
  UPDATE tasks SET priority = 1 WHERE seq <= (SELECT max(seq) / 200 FROM tasks);
  ${label(1, 'common', 'seq % 2')}
  ${label(2, 'rare', 'seq <= 200')}
  ${label(3, 'old', 'seq <= (SELECT max(seq) / 10 FROM tasks)')}
  ${label(4, 'scattered', 'seq % 500 = 4')}
`;

function inDatabase<Result>(home: string, work: (db: Database.Database) => Result): Result {
  const db = new Database(join(home, 'inbox.db'));
  try {
    return work(db);
  } finally {
    db.close();
  }
}

export function addHistory(home: string): void {
  inDatabase(home, (db) =>
    db.exec(`PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; BEGIN; ${HISTORY} COMMIT`),
  );
}

/** `run.ts` shares one folder among a run's benchmarks. One that you name yourself is kept for later runs. */
const originals = process.env.BENCH_INBOXES ?? scratch();

/** `ids` is a sample of the tasks that `bo` sent. */
export async function usedInbox(tasks: number): Promise<{ home: string; ids: string[] }> {
  const original = join(originals, String(tasks));
  if (!existsSync(original)) {
    mkdirSync(originals, { recursive: true });
    const { home } = await fillInbox(tasks, { home: mkdtempSync(`${original}-unfinished-`) });
    addHistory(home);
    renameSync(home, original);
  }
  const home = scratch();
  for (const name of ['inbox.db', 'inbox.db-search']) copyFileSync(join(original, name), join(home, name));
  const ids = inDatabase(home, (db) =>
    db
      .prepare<[number], string>(`SELECT id FROM tasks WHERE contactId = ${BO} AND seq % ? = 0`)
      .pluck()
      .all(Math.ceil(tasks / 10_000) | 1),
  );
  return { home, ids };
}
