import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../src/shared/clock.ts';
import { findDamage } from '../../src/service/doctor/integrity.ts';
import { HEARTBEAT_MS } from '../../src/tunnel/protocol.ts';
import { startReceiver } from '../support/receiver.ts';
import { inStep, startRelayedService, startTestRelay } from '../support/relay.ts';
import { eventually, scratchFolder, startTestService } from '../support/service.ts';
import { arrivals, relayStatus, startCabled, taskRecords } from './scenes.ts';

test('an invitation works once, for its handle, until it expires, and a taken handle does not use it up', async () => {
  const relay = await startTestRelay();
  const [ana, other] = [await startTestService(), await startTestService()];
  const connect = (laptop: typeof ana, invite?: string) =>
    laptop.call('relay.connect', { url: `${relay.url}/`, invite });
  await expect(connect(ana)).rejects.toThrow('for an invitation');
  await expect(connect(ana, await relay.invite({ handle: 'bo' }))).rejects.toThrow('is for the handle bo');
  const old = await relay.invite({ lastsMs: MINUTE });
  relay.clock.advance(MINUTE);
  await expect(connect(ana, old)).rejects.toThrow('has expired');
  expect(await relayStatus(ana)).toMatchObject({ state: 'none', problem: null });

  const [first, second] = [await relay.invite(), await relay.invite()];
  expect(await connect(ana, ` ${first.toUpperCase()}\r\n`)).toMatchObject({
    state: 'connected',
    url: relay.url,
  });
  await expect(connect(other, second)).rejects.toThrow('belongs to another inbox');
  await other.call('settings.set', { handle: 'bo' });
  await expect(connect(other, first)).rejects.toThrow('it was used');
  expect(await connect(other, second)).toMatchObject({ state: 'connected' });
});

test('an address that is no relay is refused with the cause', async () => {
  const ana = await startTestService();
  const site = await startReceiver(404);
  const connect = (url: string) => ana.call('relay.connect', { url, invite: 'x' });
  await expect(connect('http://relay.invalid')).rejects.toThrow('must use https');
  await expect(connect(`http://${site.host}`)).rejects.toThrow('HTTP 404, not as an Intray relay');
  await expect(connect(site.host)).rejects.toThrow('begin the address with http://');
  await site.close();
  await expect(connect(`http://${site.host}`)).rejects.toThrow('nothing is listening');
});

test('the light follows a real round trip, and an idle tunnel keeps only its heartbeat', async () => {
  const { ana, cable } = await startCabled();
  expect((await relayStatus(ana)).roundTripMs).toBeGreaterThan(0);
  await eventually(() => expect(ana.clock.timersDueIn().filter((ms) => ms < DAY / 2)).toHaveLength(1));
  cable.stall();
  await eventually(async () => {
    ana.clock.advance(HEARTBEAT_MS);
    expect(await relayStatus(ana)).toMatchObject({ state: 'connecting', roundTripMs: null });
  });
  cable.mend();
  await inStep(ana);
});

test('a wake finds a dead socket and dials again, with no wait for the heartbeat', async () => {
  const { ana, relay, cable } = await startCabled();
  cable.stall();
  ana.service.wake();
  expect(Math.min(...ana.clock.timersDueIn().filter((ms) => ms > 100))).toBeLessThanOrEqual(1000);
  await eventually(async () => expect((await relayStatus(ana)).state).toBe('connecting'));
  cable.mend();
  await inStep(ana);
  expect(relay.lines.join()).toContain('a laptop has connected');
});

test('a reply written offline is pending, across a restart, until the relay has it', async () => {
  const { ana, cable, reconnect } = await startCabled();
  const bo = await ana.contact();
  const { id } = await bo.send('Question');
  await inStep(ana);
  cable.cut();
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Answer' });
  await ana.restart();
  expect(await relayStatus(ana)).toMatchObject({ state: 'connecting', unpublished: 1 });
  await reconnect();
  cable.cut();
  expect((await bo.get(id)).artifacts[0].parts).toEqual([{ text: 'Answer' }]);
});

test('leaving collects held mail first, leaves nothing behind, and keeps the handle for its owner', async () => {
  const { ana, relay, cable } = await startCabled();
  const bo = await ana.contact();
  await inStep(ana);
  cable.cut();
  await bo.send('Last post');
  await expect(ana.call('relay.leave', {})).rejects.toThrow('--force');
  await expect(ana.call('relay.connect', { url: relay.url })).rejects.toThrow('already uses the relay');
  cable.mend();
  expect(await ana.call('relay.leave', {})).toMatchObject({ state: 'none', unpublished: 0 });
  expect(arrivals(ana)).toEqual(['Last post']);
  expect(taskRecords(relay)).toEqual([]);
  expect((await ana.call('status.get', {})).publicAddress).toBeNull();
  await expect(bo.send('Anyone?')).rejects.toThrow('has left this relay');
  await expect(relay.join(await startTestService())).rejects.toThrow('belongs to another inbox');

  await ana.call('relay.connect', { url: relay.url });
  await bo.send('Welcome back');
  expect(arrivals(ana)).toHaveLength(2);
});

test('the doctor passes a sound inbox, stores nothing, and names a relay that is down', async () => {
  const { ana, relay } = await startRelayedService();
  const verdicts = async () =>
    Object.fromEntries(
      (await ana.call('doctor.run', {})).map(({ name, ok, detail }) => [name, ok || detail]),
    );
  const local = { Database: true, Disk: true, 'Local address': true, Replies: true };
  expect(await verdicts()).toEqual({ ...local, Relay: true, 'Public address': true, 'Held mail': true });
  expect(arrivals(ana)).toEqual([]);
  await relay.stop();
  await eventually(async () =>
    expect(await verdicts()).toEqual({
      ...local,
      Relay: expect.stringContaining('nothing is listening'),
      'Public address': expect.stringContaining('cannot be reached'),
    }),
  );
});

test("the doctor is not fooled by another server at the owner's own public address", async () => {
  const ana = await startTestService();
  const site = await startReceiver(200);
  await ana.call('settings.set', { publicUrl: `http://${site.host}` });
  const failed = (await ana.call('doctor.run', {})).filter(({ ok }) => !ok);
  expect(failed).toEqual([
    { name: 'Public address', ok: false, detail: expect.stringContaining('not from this inbox') },
  ]);
});

test('the integrity check finds a damaged page', async () => {
  const path = join(scratchFolder(), 'damaged.db');
  new Database(path).exec(`CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')`).close();
  expect(await findDamage(path)).toBeNull();
  const file = openSync(path, 'r+');
  writeSync(file, 'x'.repeat(64), 4096);
  closeSync(file);
  expect(await findDamage(path)).toMatch(/malformed|page 2/i);
});
