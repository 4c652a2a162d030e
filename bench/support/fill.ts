import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { withAttribution, defaultContextId } from '../../src/a2a/model/new-task.ts';
import { HOUR, systemClock } from '../../src/shared/clock.ts';
import type { Message } from '../../src/a2a/model/a2a-types.ts';
import type { Transaction } from '../../src/sqlite/store.ts';
import { findAgent } from '../../src/inbox/directory/agents.ts';
import { insertContact } from '../../src/inbox/directory/contacts.ts';
import { openInbox } from '../../src/inbox/inbox.ts';
import { sendAnswer } from '../../src/inbox/tasks/answers.ts';
import { scratch } from './servers.ts';
import { prose, seeded } from './text.ts';

const TASKS_A_COMMIT = 2000;
const SPAN_MS = 20 * 24 * HOUR;

/** How many messages the search index is behind. */
export function indexLag(home: string): number {
  const db = new Database(join(home, 'inbox.db'), { readonly: true });
  db.prepare('ATTACH ? AS search').run(join(home, 'inbox.db-search'));
  const lag = db
    .prepare<[], number>(
      `SELECT coalesce((SELECT seq FROM entries WHERE message NOT NULL ORDER BY seq DESC), 0)
         - coalesce((SELECT max(lastSeq) FROM shards), 0)`,
    )
    .pluck()
    .get();
  db.close();
  return lag!;
}

export async function indexCaughtUp(home: string, butFor = 0): Promise<void> {
  while (indexLag(home) > butFor) await sleep(20);
}

interface Filling {
  home?: string;
  /** The first is `bo`, who sends half of all tasks. */
  contacts?: number;
  answeredShare?: number;
}

/**
 * Writes an inbox through the product's own storage code, which is quicker than sending.
 * Its tasks came over the last 20 days. `ids` is a sample of `bo`'s.
 */
export async function fillInbox(
  tasks: number,
  { home = scratch(), contacts = 20, answeredShare = 0.5 }: Filling = {},
) {
  const start = Date.now() - SPAN_MS;
  let now = start;
  const unused = (): never => {
    throw new Error('Filling an inbox needs nothing from outside.');
  };
  const inbox = await openInbox({
    home,
    clock: { now: () => now, running: () => now, slept: () => 0, after: systemClock.after },
    log: { info() {}, warn: console.warn, error: console.error },
    cliCommand: { command: 'intray', args: [] },
    firstHandle: 'ana',
    lookup: unused,
    buildCard: unused,
    webhookPayload: unused,
  });
  const { store, changes } = inbox;
  store.db.exec('PRAGMA synchronous = OFF; PRAGMA cache_size = -500000');
  const agentId = findAgent(store).id;
  const senders = await store.write((tx) =>
    Array.from({ length: contacts }, (_, index) =>
      insertContact(tx, {
        agentId,
        kind: 'caller',
        name: index ? `contact-${index}` : 'bo',
        createdAt: now,
      }),
    ),
  );

  const random = seeded(tasks);
  const ids: string[] = [];
  function addTask(tx: Transaction, index: number): void {
    now = start + Math.floor((index / tasks) * SPAN_MS);
    const sender = random() < 0.5 ? 0 : Math.floor(random() * contacts);
    const id = randomUUID();
    const contextId = defaultContextId(id);
    const message: Message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: prose(random) }] };
    const task = changes.create(tx, {
      id,
      contextId,
      namedContext: 0,
      agentId,
      contactId: senders[sender].id,
      createdAt: now,
      filing: 'inbox',
      entry: { side: 'them', message: withAttribution(message, { id, contextId }, undefined) },
    });
    if (random() < answeredShare)
      sendAnswer(tx, changes, task, { kind: 'reply', text: prose(random, 120), files: [], author: 'owner' });
    if (sender === 0 && random() < 10_000 / tasks) ids.push(id);
  }

  // A write each, as in intake: inside one savepoint, SQLite would keep a copy of every page for every statement.
  for (let done = 0; done < tasks; done += TASKS_A_COMMIT)
    await Promise.all(
      Array.from({ length: Math.min(TASKS_A_COMMIT, tasks - done) }, (_, index) =>
        store.write((tx) => addTask(tx, done + index)),
      ),
    );
  await indexCaughtUp(home);
  await inbox.close();
  return { home, ids };
}
