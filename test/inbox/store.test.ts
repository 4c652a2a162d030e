import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { MB } from '../../src/shared/limits.ts';
import { systemClock } from '../../src/shared/clock.ts';
import { startCheckpoints } from '../../src/inbox/core/checkpoints.ts';
import { openDatabase } from '../../src/inbox/core/database.ts';
import { explainStorageFault } from '../../src/inbox/core/storage-faults.ts';
import { createStore } from '../../src/sqlite/store.ts';
import { createLifecycle } from '../../src/inbox/core/lifecycle.ts';
import { scratchFolder } from '../support/service.ts';

function openStore() {
  const logged = [];
  const record = (_, message) => void logged.push(message);
  const log = { info: record, warn: record, error: record };
  const store = createStore(
    openDatabase(join(scratchFolder(), 'test.db'), ['CREATE TABLE notes (note)']),
    log,
    explainStorageFault,
  );
  const lifecycle = createLifecycle(systemClock, log);
  const checkpoints = startCheckpoints(store, lifecycle, log);
  onTestFinished(async () => {
    await lifecycle.stop();
    store.close();
  });
  const insert = (tx, note) => tx.sql('INSERT INTO notes VALUES (?)').run(note);
  const notes = () => store.sql('SELECT note FROM notes').pluck().all();
  return { store, checkpoints, insert, notes, logged };
}

test('work that arrives together shares a commit, and one failure spoils no other', async () => {
  const { store, insert, notes } = openStore();
  const heard = [];
  store.onCommit(() => heard.push('commit'));
  const outcomes = await Promise.allSettled(
    ['a', 'b', 'c'].map((note) =>
      store.write((tx) => {
        insert(tx, note);
        tx.afterCommit(() => heard.push(note));
        if (note === 'b') throw new Error('no');
      }),
    ),
  );
  expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect(notes()).toEqual(['a', 'c']);
  expect(heard).toEqual(['a', 'c', 'commit']);
});

test('a listener that throws does not undo or hide the commit', async () => {
  const { store, insert, notes, logged } = openStore();
  await store.write((tx) => {
    insert(tx, 'a');
    tx.afterCommit(() => JSON.parse('{'));
  });
  expect(notes()).toEqual(['a']);
  expect(logged).toEqual(['a listener failed after a commit']);
});

test.each([
  ['full', 'max_page_count = 10', 'max_page_count = 100000', /disk is full/],
  ['read-only', 'query_only = ON', 'query_only = OFF', /cannot be written to/],
])(
  'a %s disk refuses by name, acknowledges only what it kept, and recovers',
  async (_, fault, mend, message) => {
    const { store, insert, notes } = openStore();
    store.db.pragma(fault);
    const small = store
      .write(() => insert(tx, 'small'))
      .then(
        () => ['small'],
        () => [],
      );
    await expect(store.write((tx) => insert(tx, randomBytes(MB)))).rejects.toThrow(message);
    expect(notes()).toEqual(await small);
    store.db.pragma(mend);
    await store.write((tx) => insert(tx, 'later'));
    expect(notes()).toEqual([...(await small), 'later']);
  },
);

test('the write-ahead log is copied in the background, and can be emptied', async () => {
  const { store, checkpoints, insert, logged } = openStore();
  for (let step = 0; step < 20; step++) await store.write((tx) => insert(tx, Buffer.alloc(MB, step)));
  await expect.poll(() => statSync(store.db.name).size).toBeGreaterThan(15 * MB);
  expect(await checkpoints.emptyLog()).toBe(true);
  expect(statSync(`${store.db.name}-wal`).size).toBe(0);
  expect(logged).toEqual([]);
});

test('a commit waits out another thread that has the write lock for a moment, as a reader may', async () => {
  const { store, checkpoints, insert, notes } = openStore();
  await checkpoints.emptyLog();
  const other = new Worker(
    `const { parentPort, workerData } = require('node:worker_threads');
     const db = new (require('better-sqlite3'))(workerData).exec('BEGIN IMMEDIATE');
     parentPort.postMessage(null);
     setTimeout(() => db.close(), 200);`,
    { eval: true, workerData: store.db.name },
  );
  await once(other, 'message');
  await Promise.all([store.write((tx) => insert(tx, 'a')), once(other, 'exit')]);
  expect(notes()).toEqual(['a']);
});

test('the log is not emptied under a reader', async () => {
  const { store, checkpoints, insert } = openStore();
  await store.write((tx) => insert(tx, 'a'));
  const reader = new Database(store.db.name, { readonly: true }).exec('BEGIN; SELECT * FROM notes');
  expect(await checkpoints.emptyLog()).toBe(false);
  reader.close();
  expect(await checkpoints.emptyLog()).toBe(true);
});

test('parameters are hidden from the planner, and text that looks like one is left alone', () => {
  const { store } = openStore();
  const statement = store.sql(`SELECT 'it''s 10:am?', ?, :name -- isn't it?\n LIMIT ?`).raw();
  // SQLite names a column by its SQL.
  expect(store.sql(`SELECT '?', ?, :name`).get(1, { name: 2 })).toEqual({ "'?'": '?', '+?': 1, '+:name': 2 });
  expect(statement.get('007', 1, { name: Buffer.from('x') })).toEqual([
    "it's 10:am?",
    '007',
    Buffer.from('x'),
  ]);
});

test('nothing writes without a transaction, or with one whose work has returned', async () => {
  const { store, insert, notes } = openStore();
  const kept = await store.write((tx) => (insert(tx, 'a'), tx));
  expect(() => store.sql('DELETE FROM notes RETURNING note').all()).toThrow('needs a transaction');
  expect(() => insert(kept, 'b')).toThrow('after its work had returned');
  expect(() => kept.afterCommit(() => {})).toThrow('after its work had returned');
  expect(notes()).toEqual(['a']);
});

test("one caller's row format does not change another's", () => {
  const { store } = openStore();
  const query = () => store.sql('SELECT 1 AS one');
  expect([query().pluck().get(), query().raw().get(), query().get()]).toEqual([1, [1], { one: 1 }]);
});
