import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchFolder, startTestService } from '../support/service.ts';
import { indexed, indexFile, peek, send, subjects } from './support.ts';

const filesHolding = (home: string, word: string) =>
  readdirSync(home)
    .filter((name) => name.startsWith('inbox.db') && !name.endsWith('-shm'))
    .filter((name) => readFileSync(join(home, name)).includes(word));

test('a deleted task leaves none of its words on the disk', async () => {
  const inbox = await startTestService();
  const bo = await inbox.contact();
  await send(bo, 'kept words');
  // FTS5 stores a word without the start that it shares with the one before.
  const ids = [await send(bo, 'XYLOPHONIST words'), await send(bo, 'QUARTERMASTER words')];
  await indexed(inbox);
  expect(filesHolding(inbox.home, 'ylophonist')).not.toEqual([]);

  await inbox.call('tasks.delete', { ids: [ids[0]] });
  expect(await subjects(inbox.call, 'xylophonist')).toEqual([]);
  await indexed(inbox);
  await expect
    .poll(() => ['ylophonist', 'YLOPHONIST'].flatMap((word) => filesHolding(inbox.home, word)))
    .toEqual([]);
  expect(await subjects(inbox.call, 'words')).toEqual(['QUARTERMASTER words', 'kept words']);

  await inbox.call('tasks.delete', { ids: [ids[1]] });
  await inbox.stop();
  expect(filesHolding(inbox.home, 'uartermaster')).toEqual([]);
});

test('an inbox of several shards gives the same results through deletions and a restart', async () => {
  const inbox = await startTestService();
  const [bo, cy] = [await inbox.contact('bo'), await inbox.contact('cy')];
  const padding = 'pad '.repeat(15_000);
  let tasks = [];
  for (let number = 0; number < 150; number++) {
    const words = [2, 3, 50].filter((step) => number % step === 0).map((step) => `by${step}x`);
    const id = await send(number % 5 ? bo : cy, `${number}\n${words.join(' ')} ${padding}`);
    tasks.unshift({ id, number });
  }
  await indexed(inbox);
  expect(peek(indexFile(inbox.home), 'SELECT count(*) FROM shards')).toBeGreaterThan(1);

  async function check() {
    for (const [query, step] of Object.entries({
      by50x: 50,
      'by2x by3x': 6,
      'by3x from:cy': 15,
      'pad is:open': 1,
    })) {
      const expected = tasks.filter(({ number }) => number % step === 0).map(({ number }) => `${number}`);
      expect(await subjects(inbox.call, query), query).toEqual(expected);
    }
  }
  await check();

  const isDoomed = ({ number }) => number < 80 || number === 100 || number === 149;
  await inbox.call('tasks.delete', { ids: tasks.filter(isDoomed).map(({ id }) => id) });
  tasks = tasks.filter((task) => !isDoomed(task));
  await check();
  await inbox.restart();
  tasks.unshift({ id: await send(cy, '150\nby2x by3x by50x pad'), number: 150 });
  await indexed(inbox);
  await check();
  expect(inbox.logged.filter(({ level }) => level !== 'info')).toEqual([]);
});

test('a label or priority on many old tasks is found and counted in full, behind any number of others', async () => {
  const inbox = await startTestService();
  const { call } = inbox;
  const bo = await inbox.contact('bo', { sendsPerMinute: 0 });
  const old: string[] = [];
  while (old.length < 1600)
    old.push(...(await Promise.all(Array.from({ length: 100 }, (_, at) => send(bo, at ? 'early' : 'odd')))));
  for (const ids of [old.slice(0, 800), old.slice(800)]) {
    await call('tasks.label', { ids, add: ['old'] });
    await call('tasks.prioritize', { ids, priority: 'high' });
  }
  for (let sent = 0; sent < 110; sent++) await send(bo, `odd ${'pad '.repeat(15_000)}`);
  await send(bo, 'latecomer', { taskId: old[777] });
  await indexed(inbox);
  expect(peek(indexFile(inbox.home), 'SELECT count(*) FROM shards')).toBeGreaterThan(1);

  const found = async (query) => (await call('search.tasks', { query })).items.map(({ id }) => id);
  for (const mark of ['label:old', 'priority:high', 'label:old priority:high']) {
    expect((await found(mark))[0], mark).toBe(old[777]);
    expect(await found(`${mark} latecomer`), mark).toEqual([old[777]]);
    expect(await found(`${mark} pad`), mark).toEqual([]);
    const { id } = await call('searches.save', { name: mark, query: `${mark} odd` });
    expect((await call('searches.counts', {}))[id], mark).toEqual({ count: 16, isCapped: false });
  }
  await call('tasks.mark', { ids: [old[5], old[777]], unread: false });
  expect(await found('is:read is:waiting')).toEqual([old[777], old[5]]);
});

test.each([
  ['is not a database', (path: string) => writeFileSync(path, 'not a database at all, just some text')],
  [
    'has damaged pages',
    (path: string) => writeFileSync(path, readFileSync(path).fill(0xff, statSync(path).size - 3 * 4096)),
  ],
])('an index that %s is made again', async (_, damage) => {
  const inbox = await startTestService();
  const bo = await inbox.contact();
  for (let count = 0; count < 10; count++) await send(bo, 'mango');
  await indexed(inbox);
  await inbox.stop();
  damage(indexFile(inbox.home));
  await inbox.restart();
  expect(await subjects(inbox.call, 'mango')).toHaveLength(10);
  await expect.poll(() => peek(indexFile(inbox.home), `SELECT count(*) FROM words1 ('mango')`)).toBe(10);
});

test('the index is made again when an older copy of the inbox is put back', async () => {
  const inbox = await startTestService();
  const bo = await inbox.contact();
  const [database, copy] = [join(inbox.home, 'inbox.db'), join(scratchFolder(), 'copy')];
  await inbox.stop();
  copyFileSync(database, copy);
  await inbox.restart();
  await send(bo, 'lost');
  await indexed(inbox);
  await inbox.stop();
  copyFileSync(copy, database);
  await inbox.restart();
  await send(bo, 'found');
  await indexed(inbox);
  expect(await subjects(inbox.call, 'found')).toEqual(['found']);
});

test('any text is a query, and the index finds what reading the messages finds', async () => {
  const piece = fc.constantFrom(
    ...'a b ab É ß 会 议 か ゙ 한 ก 1 😀 ﬁ \u0301 \u200D " “ * ( ) - : ^ § _ \\ \0 OR NEAR from: is:'.split(
      ' ',
    ),
    ' ',
    ' ',
  );
  const text = (maxLength: number) => fc.array(piece, { maxLength }).map((pieces) => pieces.join(''));
  const queries = [
    ...(await fc.sample(text(4), { seed: 1, numRuns: 300 })),
    ...(await fc.sample(fc.string({ unit: 'binary' }), { seed: 2, numRuns: 50 })),
    '\uD83D',
    'word '.repeat(100_000),
  ];
  const inbox = await startTestService();
  const bo = await inbox.contact();
  await Promise.all(
    (await fc.sample(text(30), { seed: 3, numRuns: 60 })).map((body) => send(bo, `. ${body}`)),
  );
  await indexed(inbox);
  const searchAll = (call) =>
    Promise.all(queries.map((query) => call('search.tasks', { query, limit: 100 })));
  const fromIndex = await searchAll(inbox.call);
  expect(fromIndex.filter(({ items }) => items.length > 0).length).toBeGreaterThan(50);
  expect(inbox.logged.filter(({ level }) => level !== 'info')).toEqual([]);

  // A folder in the index's place keeps it from being made.
  await inbox.stop();
  const home = scratchFolder();
  copyFileSync(join(inbox.home, 'inbox.db'), join(home, 'inbox.db'));
  mkdirSync(indexFile(home));
  const unindexed = await startTestService({ home });
  expect(await searchAll(unindexed.call)).toEqual(fromIndex);
});
