import { join } from 'node:path';
import Database from 'better-sqlite3';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { KB, LIMITS } from '../../src/shared/limits.ts';
import { MINUTE } from '../../src/shared/clock.ts';
import { http } from '../a2a/conformance/http.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { callerAt } from '../support/service.ts';
import { arrivals, heldAt, relayStatus, startCabled, stateOf } from './scenes.ts';

const numbered = (name: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${name} ${index}`);

test('a contact limited to 60 a minute that sent 500 overnight gets all 500 delivered, in order', async () => {
  const { ana, relay, wake } = await startRelayedService();
  const bo = await ana.contact('bo', { sendsPerMinute: 60 });
  await ana.stop();
  const texts = numbered('night', 500);
  for (const [index, text] of texts.entries()) {
    if (index % 50 === 0) relay.clock.advance(MINUTE);
    await bo.send(text);
  }
  relay.clock.advance(MINUTE);
  const answers = await Promise.all(
    numbered('burst', 61).map((text) => bo.send(text).catch(({ status }) => status)),
  );
  expect(answers.filter((answer) => answer === 429)).toHaveLength(1);

  await wake();
  expect(arrivals(ana).slice(0, 500)).toEqual(texts);
  expect(arrivals(ana)).toHaveLength(560);
  expect(stateOf(await bo.send('and the rate was not charged again'))).toBe('SUBMITTED');
});

test("contacts' mail is drained before anonymous mail, and the owner sees progress", async () => {
  const { ana, cable, address, reconnect } = await startCabled();
  await ana.stranger();
  const [bo, cy] = [await ana.contact(), await ana.contact('cy')];
  await inStep(ana);
  cable.cut();
  await callerAt(address).send('stranger');
  await Promise.all([...numbered('bo', 300).map((text) => bo.send(text)), cy.send('cy')]);

  // The owner's events come at most ten times a second, and so can miss a quick drain.
  const seen = [];
  const back = reconnect().then(() => 'back');
  while ((await Promise.race([back, nextTurn()])) !== 'back') {
    const { backlog } = await relayStatus(ana);
    if (backlog) seen.push(backlog);
  }
  expect(arrivals(ana).indexOf('stranger')).toBe(301);
  expect(seen.length).toBeGreaterThan(0);
  expect(seen.every(({ done, total }) => done < total && total === 302)).toBe(true);
});

test('a sender that never pauses is not overtaken by itself, and gets back on the live path', async () => {
  const { ana, cable, reconnect } = await startCabled();
  const bo = await ana.contact();
  await inStep(ana);
  cable.cut();
  await Promise.all(numbered('backlog', 200).map((text) => bo.send(text)));
  const sent: string[] = [];
  const back = reconnect();
  while ((await bo.rpc('ListTasks', {})).status !== 200) {
    sent.push(`later ${sent.length}`);
    await bo.send(sent.at(-1));
  }
  await back;
  expect(arrivals(ana).slice(200)).toEqual(sent);
});

test('held mail that overfills Requests blocks neither a cancel nor the live path, and the relay takes no more', async () => {
  const { ana, relay, cable, reconnect } = await startCabled();
  const sam = await ana.contact('sam', { screened: true });
  for (let done = 1; done < LIMITS.pendingRequests; done += 111)
    await Promise.all(numbered('filler', 111).map((text) => sam.send(text)));
  await inStep(ana);
  cable.cut();
  const { id } = await sam.send('fits');
  for (const text of ['over', 'far over']) await sam.send(text);
  await sam.result('CancelTask', { id });
  await reconnect();
  expect(arrivals(ana).slice(-3)).toEqual(['fits', 'over', 'far over']);
  expect((await ana.call('tasks.get', { id })).state).toBe('canceled');
  expect((await sam.rpc('ListTasks', {})).status).toBe(200);

  cable.cut();
  await expect(sam.send('no room')).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining('approval'),
  });
  expect(await heldAt(relay)).toBe(0);
  await reconnect();
  const { items } = await ana.call('tasks.list', { folder: 'requests', limit: 5 });
  await ana.call('tasks.delete', { ids: items.map((item) => item.id) });
  await inStep(ana);
  cable.cut();
  expect(stateOf(await sam.send('room again'))).toBe('SUBMITTED');
});

test('each contact, and each source of strangers, has a quota that is exact and evicts nothing', async () => {
  const limits = { heldMessages: 5, heldBytes: 40 * KB, anonymousHeldMessages: 4 };
  const { ana, publicAddress, wake } = await startRelayedService({ limits });
  await ana.stranger();
  const [bo, cy] = [await ana.contact(), await ana.contact('cy')];
  await ana.stop();
  const accepted = async (caller: ReturnType<typeof callerAt>, texts: string[]) =>
    (await Promise.allSettled(texts.map((text) => caller.send(text)))).filter(
      ({ status }) => status === 'fulfilled',
    ).length;
  expect(await accepted(bo, numbered('bo', 20))).toBe(5);
  expect(await accepted(callerAt(publicAddress), numbered('stranger', 6))).toBe(2);
  expect(await accepted(cy, numbered('x'.repeat(15 * KB), 4))).toBe(2);
  await expect(bo.send('more')).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining('at most 5 messages'),
  });

  await wake();
  expect(arrivals(ana)).toHaveLength(9);
  await ana.stop();
  expect(await accepted(bo, numbered('bo again', 6))).toBe(5);
});

test("an owner's contacts share one more quota", async () => {
  const { ana } = await startRelayedService({ limits: { ownerHeldBytes: 20 * KB } });
  const [bo, cy] = [await ana.contact(), await ana.contact('cy')];
  await ana.stop();
  await bo.send('x'.repeat(12 * KB));
  await expect(cy.send('x'.repeat(12 * KB))).rejects.toThrow('20 KB for one inbox');
});

test('a relay with a full disk acknowledges nothing, says so at /healthz, and still serves live calls', async () => {
  const { ana, relay } = await startRelayedService({ limits: { diskReserveBytes: Number.MAX_SAFE_INTEGER } });
  const bo = await ana.contact();
  await bo.send('live');
  await ana.stop();
  await expect(bo.send('away')).rejects.toMatchObject({
    status: 503,
    message: expect.stringContaining('disk is full'),
  });
  expect(await heldAt(relay)).toBe(0);
  expect(await http(`${relay.url}/healthz`)).toMatchObject({ status: 503, json: { ok: false } });
});

test('mail whose confirmation was lost comes again, and is stored once', async () => {
  const { ana, relay, cable, reconnect } = await startCabled();
  const bo = await ana.contact();
  await inStep(ana);
  cable.stall('up');
  // It reaches the laptop live, and for want of an answer is held as well. With no messageId, only its nonce tells.
  const { id } = await bo.send('twice over', { messageId: undefined });
  await bo.send('and then', { taskId: id });
  expect(await heldAt(relay)).toBe(2);
  cable.cut();
  await reconnect();
  expect(arrivals(ana)).toEqual(['twice over', 'and then']);
  expect((await bo.get(id)).history).toHaveLength(2);
});

test('mail that was damaged at the relay is reported, and holds up nothing', async () => {
  const { ana, relay, cable, reconnect } = await startCabled();
  const bo = await ana.contact();
  await inStep(ana);
  cable.cut();
  for (const text of ['damaged', 'whole']) await bo.send(text);
  const db = new Database(join(relay.data, 'relay.db'));
  const { seq, value } = db.prepare<[], any>('SELECT seq, value FROM entries ORDER BY seq').get();
  value[value.length - 1] ^= 1;
  db.prepare('UPDATE entries SET value = ? WHERE seq = ?').run(value, seq);
  db.close();
  await reconnect();
  expect(arrivals(ana)).toEqual(['whole']);
  expect(await ana.call('refusals.list', {})).toMatchObject([{ reason: expect.stringContaining('damaged') }]);
});
