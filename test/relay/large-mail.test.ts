// Held mail whose body is stored in chunks.
import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { HOUR } from '../../src/shared/clock.ts';
import { KB, MB } from '../../src/shared/limits.ts';
import { newChunkKey, sealChunk, unsealChunk } from '../../src/tunnel/sealing.ts';
import { inStep } from '../support/relay.ts';
import { eventually } from '../support/service.ts';
import { arrivals, heldAt, startCabled } from './scenes.ts';

const raw = randomBytes(1.5 * MB).toString('base64');
const sendFile = (caller, text: string, fields = {}) =>
  caller.send('', { parts: [{ text }, { raw }], ...fields }, { historyLength: 0 });

function inStore({ data }: { data: string }, sql: string) {
  const db = new Database(join(data, 'relay.db'));
  try {
    const statement = db.prepare(sql);
    return statement.reader ? statement.pluck().all() : [statement.run()];
  } finally {
    db.close();
  }
}
const CHUNKS = `FROM entries WHERE queue LIKE '%.body.%'`;
const chunksAt = (relay) => inStore(relay, `SELECT value ${CHUNKS}`) as Buffer[];

async function startAway(options = {}) {
  const scene = await startCabled(options);
  const bo = await scene.ana.contact();
  await inStep(scene.ana);
  scene.cable.cut();
  return { ...scene, bo };
}

test('a chunk opens only in its own place', () => {
  const [key, plain] = [newChunkKey(), Buffer.from('text')];
  const sealed = sealChunk(key, { number: 1, isLast: false }, plain);
  expect(unsealChunk(key, { number: 1, isLast: false }, sealed)).toEqual(plain);
  expect(() => unsealChunk(key, { number: 2, isLast: false }, sealed)).toThrow();
  expect(() => unsealChunk(key, { number: 1, isLast: true }, sealed)).toThrow();
});

test('a file is held as sealed chunks that count against the quota, arrives in order, and leaves nothing', async () => {
  const { ana, bo, relay, reconnect } = await startAway({ limits: { heldBytes: 3 * MB } });
  await bo.send('before');
  const { id } = await sendFile(bo, 'file', { messageId: 'one' });
  await sendFile(bo, 'file', { messageId: 'one' });
  await expect(sendFile(bo, 'over the quota')).rejects.toMatchObject({ status: 429 });
  await bo.send('after');
  await eventually(() => expect(chunksAt(relay)).toHaveLength(5));
  expect(Buffer.concat(chunksAt(relay)).includes(raw.slice(0, 24))).toBe(false);

  await reconnect();
  expect(arrivals(ana)).toEqual(['before', 'file', 'after']);
  expect((await bo.get(id)).history[0].parts[1].raw === raw).toBe(true);
  expect(chunksAt(relay)).toEqual([]);
  await eventually(() => expect(existsSync(join(ana.home, 'downloads'))).toBe(false));
});

test('a file that lost its last chunk is reported as damaged, and chunks with no request are swept up', async () => {
  const { ana, bo, relay, reconnect } = await startAway();
  await sendFile(bo, 'cut short');
  await bo.send('whole');
  inStore(relay, `DELETE FROM entries WHERE seq = (SELECT max(seq) ${CHUNKS})`);
  inStore(relay, `INSERT INTO entries (queue, label, value) SELECT queue || '0', label, value ${CHUNKS}`);
  await reconnect();
  expect(arrivals(ana)).toEqual(['whole']);
  expect(await ana.call('refusals.list', {})).toMatchObject([{ reason: expect.stringContaining('damaged') }]);
  expect(chunksAt(relay)).toHaveLength(4);
  relay.clock.advance(HOUR);
  await eventually(() => expect(chunksAt(relay)).toEqual([]));
});

test.each([
  ['resumes where it stopped', false],
  ['begins again if its first part was spoiled', true],
])('a download that is cut %s', async (_name, isSpoiled) => {
  const { ana, bo, relay, cable, reconnect } = await startAway();
  const { id } = await sendFile(bo, 'file');
  const folder = join(ana.home, 'downloads');
  cable.mend();
  cable.stallAfter(1.5 * MB);
  ana.service.wake();
  const path = await eventually(() => {
    const found = join(folder, readdirSync(folder)[0]);
    expect(statSync(found).size).toBeGreaterThan(1.4 * MB);
    return found;
  });
  await ana.stop();
  cable.cut();
  if (isSpoiled) appendFileSync(path, Buffer.alloc(KB));
  cable.mend();
  // What is left fits in this, and the whole file does not.
  if (!isSpoiled) cable.stallAfter(MB);
  await ana.restart();
  await eventually(async () => expect(await heldAt(relay)).toBe(0));
  await reconnect();
  expect((await bo.get(id)).history[0].parts[1].raw === raw).toBe(true);
  expect(await ana.call('refusals.list', {})).toEqual([]);
});

test('a download stops with its inbox, so that the next start resumes a sound file', async () => {
  const { ana, bo, relay, cable, reconnect } = await startAway();
  const { id } = await sendFile(bo, 'file');
  const folder = join(ana.home, 'downloads');
  const downloaded = () =>
    existsSync(folder) ? readdirSync(folder).map((name) => statSync(join(folder, name)).size) : [];
  cable.mend();
  cable.stallAfter(1.5 * MB);
  ana.service.wake();
  while (!downloaded()[0]) await setImmediate();
  cable.cut();
  await ana.stop();
  const atStop = downloaded();
  await setTimeout(100);
  expect(downloaded()).toEqual(atStop);
  await ana.restart();
  await reconnect();
  expect((await bo.get(id)).history[0].parts[1].raw === raw).toBe(true);
  expect(relay.lines.join()).not.toContain('held mail is stuck');
});

test('a file that is cut off on its way to the laptop is held whole', async () => {
  const { ana, cable, reconnect } = await startCabled();
  const bo = await ana.contact();
  await inStep(ana);
  cable.stallAfter(MB);
  const { id } = await sendFile(bo, 'file');
  cable.cut();
  await reconnect();
  await eventually(() => expect(arrivals(ana)).toEqual(['file']));
  await inStep(ana);
  expect((await bo.get(id)).history[0].parts[1].raw === raw).toBe(true);
});
