import { expect, test } from 'vitest';
import { LIMITS } from '../../src/shared/limits.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/shared/clock.ts';
import { startReceiver } from '../support/receiver.ts';
import { eventually } from '../support/service.ts';
import { setUp } from './setup.ts';

const waitOf = ({ nextAttemptAt, attempts }) => nextAttemptAt - attempts.at(-1).at;

test('eight attempts follow the retry schedule, and a dead delivery can be sent again', async () => {
  const { ana, receiver, replied, attempted } = await setUp(500);
  ana.clock.freeze();
  const { id } = await replied();
  for (const [index, delay] of [
    MINUTE,
    5 * MINUTE,
    30 * MINUTE,
    2 * HOUR,
    12 * HOUR,
    12 * HOUR,
    12 * HOUR,
  ].entries()) {
    const wait = waitOf(await attempted(id, index + 1));
    expect(Math.abs(wait / delay - 1)).toBeLessThanOrEqual(0.1);
    ana.clock.advance(wait);
  }
  const dead = await attempted(id, 8);
  expect(dead).toMatchObject({ state: 'dead', nextAttemptAt: null });
  expect(dead.attempts[7]).toMatchObject({ status: 500, error: 'The receiver answered HTTP 500.' });
  expect((await ana.call('webhooks.log', { state: 'dead' })).items).toEqual([dead]);

  expect(await ana.call('webhooks.retry', { id: dead.id })).toMatchObject({ state: 'dead' });
  receiver.answerWith(204);
  expect(await ana.call('webhooks.retry', { id: ` ${dead.id.toUpperCase()} ` })).toMatchObject({
    state: 'delivered',
  });
  expect(receiver.requests).toHaveLength(10);
});

test('manual retries do not count towards the limit', async () => {
  const { ana, replied, attempted } = await setUp(500);
  const { id, nextAttemptAt } = await attempted((await replied()).id);
  for (let tries = 0; tries < 9; tries++)
    expect(await ana.call('webhooks.retry', { id })).toMatchObject({ state: 'pending', nextAttemptAt });
});

test('Retry-After is honoured, but cannot use up the retries early or delay one for ever', async () => {
  let header = '';
  const { ana, replied, hooked, answer, attempted } = await setUp((response) =>
    response.writeHead(429, { 'retry-after': header }).end(),
  );
  ana.clock.freeze();
  for (const [given, least, most] of [
    ['7200', 2 * HOUR, 2 * HOUR],
    [new Date(ana.clock.now() + 3 * HOUR).toUTCString(), 3 * HOUR - SECOND, 3 * HOUR],
    ['99999999999', DAY, DAY],
    ['soon', 0.9 * MINUTE, 1.1 * MINUTE],
  ] as const) {
    header = given;
    const wait = waitOf(await attempted((await replied()).id));
    expect(wait).toBeGreaterThanOrEqual(least);
    expect(wait).toBeLessThanOrEqual(most);
  }

  header = '5';
  const { id } = await hooked();
  await answer(id);
  for (const count of [1, 2]) {
    expect(waitOf(await attempted(id, count))).toBe(5 * SECOND);
    ana.clock.advance(5 * SECOND);
  }
  expect(waitOf(await attempted(id, 3))).toBeGreaterThan(25 * MINUTE);
});

test('a receiver that says nothing, or never finishes, is given ten seconds', async () => {
  const { ana, receiver, replied, attempted } = await setUp('hang');
  const silent = await replied();
  await receiver.received(1);
  ana.clock.advance(LIMITS.webhookAttemptMs);
  expect((await attempted(silent.id)).attempts).toMatchObject([
    { status: null, error: 'No answer came within 10 s.' },
  ]);

  receiver.answerWith((response) => response.writeHead(200).write(Buffer.alloc(200_000)));
  expect(await attempted((await replied()).id)).toMatchObject({ state: 'delivered' });
});

test('no attempt is counted while offline, and a wake tries again at once', async () => {
  let isOnline = false;
  let lookups = 0;
  const lookup = async () => {
    lookups += 1;
    if (!isOnline) throw Object.assign(new Error('getaddrinfo EAI_AGAIN'), { code: 'EAI_AGAIN' });
    return [{ address: '127.0.0.1', family: 4 }];
  };
  const { ana, receiver, replied, attempted, log } = await setUp(500, { lookup });
  await ana.call('webhooks.allow', { host: 'hooks.test' });
  const { id } = await replied({ url: `http://hooks.test:${receiver.port}/` });
  for (let tries = 1; tries <= 12; tries++) {
    await eventually(async () => expect((await log(id))[0]?.nextAttemptAt).toBeGreaterThan(ana.clock.now()));
    if (tries < 12) ana.clock.advance(DAY);
  }
  expect(lookups).toBeGreaterThanOrEqual(12);
  expect(await attempted(id, 1)).toMatchObject({
    state: 'pending',
    attempts: [{ error: expect.stringContaining('offline') }],
  });

  isOnline = true;
  ana.service.wake();
  expect(waitOf(await attempted(id, 2))).toBeLessThan(2 * MINUTE);
});

test('a pending delivery survives a restart, an attempt cut short included', async () => {
  const { ana, receiver, replied, attempted } = await setUp('hang');
  const { id } = await replied();
  await receiver.received(1);
  await ana.stop();
  receiver.answerWith(200);
  await ana.restart();
  expect(await attempted(id)).toMatchObject({ state: 'delivered' });
  expect(new Set(receiver.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
});

test('a pause stops every delivery, across a restart too, until it is lifted', async () => {
  const { ana, receiver, replied, log } = await setUp();
  await ana.call('settings.set', { webhooksPaused: true });
  const tasks = await Promise.all(Array.from({ length: 5 }, () => replied()));
  await ana.restart();
  ana.clock.advance(DAY);
  // A manual retry goes through, which also shows that the others had time to.
  await ana.call('webhooks.retry', { id: (await log(tasks[0].id))[0]!.id });
  expect(receiver.requests).toHaveLength(1);
  await ana.call('settings.set', { webhooksPaused: false });
  await receiver.received(5);
  expect(new Set(receiver.requests.map(({ json }) => json.task.id))).toEqual(
    new Set(tasks.map((task) => task.id)),
  );
});

test('a retry is still made on time after the clock is set back', async () => {
  const { ana, receiver, replied, attempted } = await setUp(500);
  const { id } = await replied();
  await attempted(id);
  ana.clock.advance(-365 * DAY);
  receiver.answerWith(200);
  ana.clock.advance(2 * MINUTE);
  expect(await attempted(id, 2)).toMatchObject({ state: 'delivered' });
});

test('dead receivers hold few connections and delay nobody else', async () => {
  const { ana, receiver, replied } = await setUp();
  ana.clock.freeze();
  const dead = await startReceiver('hang');
  await ana.call('webhooks.allow', { host: dead.host });
  await Promise.all(Array.from({ length: 40 }, (_, task) => replied({ url: `${dead.url}?task=${task}` })));
  await dead.received(2);

  receiver.answerWith((response, { path }) => path === '/hook' && response.end());
  await Promise.all(Array.from({ length: 10 }, () => replied({ url: `${receiver.url}/dead` })));
  const { id } = await replied();
  await eventually(() => expect(receiver.requests.map(({ json }) => json.task.id)).toContain(id));
  // The first two are still hanging, so the live one did not wait for them.
  expect(
    (await ana.call('webhooks.log', { limit: 100 })).items.filter(({ attempts }) => attempts.length > 0)
      .length,
  ).toBeLessThanOrEqual(1);
  expect(dead.connections()).toBe(2);
});

test('with nothing pending, no timer is left for the next day', async () => {
  const { ana, replied, attempted } = await setUp();
  await attempted((await replied()).id);
  await eventually(() => expect(ana.clock.timersDueIn().filter((ms) => ms < DAY / 2)).toEqual([]));
});
