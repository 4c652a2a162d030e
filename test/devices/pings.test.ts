import { expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../src/shared/clock.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestService } from '../support/service.ts';
import { pair, startWeb } from './support.ts';

const hoursAround = (now: number) =>
  `${[now - HOUR, now + HOUR].map((at) => new Date(at).toISOString().slice(11, 16)).join('-')} UTC`;

async function setUp() {
  const desk = { isInUse: false };
  const inbox = await startTestService({ isDesktopInUse: () => desk.isInUse });
  const { call, clock } = inbox;
  const ntfy = await startReceiver();
  const base = await startWeb(inbox);
  await call('settings.set', { pingUrl: `http://ana:p%40ss@${ntfy.host}/topic` });

  /** Lets time pass in steps, and returns the pings that went meanwhile. */
  let seen = 0;
  async function pass(ms: number, stepMs = ms) {
    for (let passed = 0; passed < ms; passed += stepMs) {
      clock.advance(stepMs);
      await expect.poll(() => Math.min(...clock.timersDueIn()), { interval: 1 }).toBeGreaterThan(0);
      // A ping that was due has begun, and is ahead of this one in the store and on the wire.
      await call('settings.set', {});
      await call('pings.test', {}).catch(() => {});
    }
    const pings = ntfy.requests.filter(({ body }) => body !== 'Pings work.');
    return pings.slice(seen, (seen = pings.length));
  }
  return { inbox, call, clock, desk, ntfy, base, pass, bo: await inbox.contact() };
}

test('a ping holds no mail and no id unless asked, and its link opens the task on a paired device', async () => {
  const { inbox, call, base, pass, bo } = await setUp();
  const { id } = await bo.send('Secret plans');
  const [ping] = await pass(2 * SECOND);
  expect(ping).toMatchObject({
    path: '/topic',
    body: 'Something is waiting for you.',
    headers: { priority: 'default', authorization: `Basic ${btoa('ana:p@ss')}` },
  });
  expect(JSON.stringify(ping)).not.toMatch(new RegExp(`Secret|${id.slice(0, 8)}`));
  const [page, reference] = String(ping.headers.click).split('/#ping=');
  expect(page).toBe(base);
  const phone = await pair(inbox);
  expect(await phone.call('pings.open', { reference })).toEqual({ id });
  await call('tasks.delete', { ids: [id] });
  expect(await phone.call('pings.open', { reference })).toEqual({ id: null });

  await expect(call('settings.set', { pingUrl: 'topic' })).rejects.toThrow(/ntfy\.sh\/TOPIC/);
  await call('settings.set', { pingDetails: true });
  await bo.send('Déjeuner ?');
  expect(await pass(MINUTE)).toMatchObject([{ body: 'bo: Déjeuner ?' }]);
});

test('none goes for Requests or low priority, at the desk, or in quiet hours', async () => {
  const { inbox, call, clock, desk, pass, bo } = await setUp();
  await (await inbox.stranger()).send('Buy now');
  expect(await pass(MINUTE)).toEqual([]);

  desk.isInUse = true;
  const [read, low] = [await bo.send('Read at the desk'), await bo.send('Low'), await bo.send('Left unread')];
  expect(await pass(MINUTE)).toEqual([]);
  await call('tasks.mark', { ids: [read.id], unread: false });
  await call('tasks.prioritize', { ids: [low.id], priority: 'low' });

  await call('settings.set', { quietHours: hoursAround(clock.now()), pingDetails: true });
  desk.isInUse = false;
  expect(await pass(MINUTE)).toEqual([]);
  expect(await pass(HOUR)).toMatchObject([{ body: 'bo: Left unread' }]);
  expect(await pass(HOUR)).toEqual([]);
});

test('a ping that waits for the desk or for quiet hours outlasts a restart, and goes once', async () => {
  const { inbox, call, clock, desk, pass, bo } = await setUp();
  desk.isInUse = true;
  await bo.send('At the desk');
  await call('settings.set', { quietHours: hoursAround(clock.now()) });
  await bo.send('At night');
  await inbox.restart();
  desk.isInUse = false;
  expect(await pass(MINUTE)).toEqual([]);
  expect(await pass(HOUR)).toMatchObject([{ body: '2 tasks are waiting for you.' }]);
  await inbox.restart();
  expect(await pass(HOUR)).toEqual([]);
});

test('a flood makes few pings, high priority cuts the wait, and a failed ping is tried again', async () => {
  const { call, ntfy, pass, bo } = await setUp();
  const pings = [];
  for (let minute = 0; minute < 18; minute++) {
    await bo.send(`Number ${minute}`);
    pings.push(...(await pass(MINUTE)));
  }
  expect(pings.length).toBeLessThanOrEqual(7);
  expect(pings.at(-1).body).toMatch(/^\d+ tasks are waiting/);

  const { id } = await bo.send('Urgent');
  await call('tasks.prioritize', { ids: [id], priority: 'high' });
  ntfy.answerWith(503);
  expect(await pass(MINUTE)).toMatchObject([{ headers: { priority: 'high' } }]);
  await expect(call('pings.test', {})).rejects.toThrow(
    `${ntfy.host} did not take the ping. It answered with HTTP 503.`,
  );
  ntfy.answerWith(200);
  expect(await pass(3 * MINUTE, MINUTE)).toMatchObject([{ headers: { priority: 'high' } }]);
});
