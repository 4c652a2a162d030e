// Nothing automatic acts on a task before its held mail is in, and a final state reaches the relay first.
import { parseSseStream } from '@a2a-js/sdk';
import { expect, test } from 'vitest';
import { DAY, MINUTE } from '../../src/shared/clock.ts';
import { MB } from '../../src/shared/limits.ts';
import { createGate, script } from '../agents/support.ts';
import { startReceiver } from '../support/receiver.ts';
import { inStep } from '../support/relay.ts';
import { callerAt, eventually, textMessage } from '../support/service.ts';
import { relayStatus, startCabled, stateOf } from './scenes.ts';

async function startScene() {
  const scene = await startCabled();
  const { ana, cable } = scene;
  const receiver = await startReceiver();
  await ana.call('webhooks.allow', { host: receiver.host });
  const bo = await ana.contact();
  await inStep(ana);
  async function cut() {
    await inStep(ana);
    cable.cut();
    await expect.poll(async () => (await relayStatus(ana)).state).toBe('connecting');
  }
  return {
    ...scene,
    bo,
    receiver,
    cut,
    direct: callerAt(ana.address, bo.key),
    hooked: (text: string, url = receiver.url) =>
      bo.send(text, {}, { taskPushNotificationConfig: { id: 'hook', url } }),
    reply: (id: string, text: string) => ana.call('tasks.answer', { id, kind: 'reply', text }),
    task: (id: string) => ana.call('tasks.get', { id }),
    async waitOut() {
      ana.clock.advance(MINUTE);
      await expect.poll(async () => (await relayStatus(ana)).outOfReach).toBe(true);
    },
  };
}

test('a responder sees the held cancel and the held correction, however much mail is between', async () => {
  const { ana, bo, cut, reconnect, task } = await startScene();
  const runs = createGate();
  runs.open();
  await ana.call('responders.set', {
    agent: 'main',
    program: script(`${runs.wait} console.log(text);`),
    send: true,
  });
  await cut();
  const [canceled, corrected] = [await bo.send('Book it'), await bo.send('For two')];
  const raw = Buffer.alloc(2 * MB).toString('base64');
  const file = await bo.send('', { parts: [{ text: 'A file' }, { raw }] });
  await bo.result('CancelTask', { id: canceled.id });
  await bo.send('For three', { taskId: corrected.id });
  await reconnect();
  for (const { id } of [corrected, file])
    await eventually(async () => expect((await task(id)).state).toBe('completed'));
  expect(stateOf(await bo.get(canceled.id))).toBe('CANCELED');
  expect(
    runs
      .arrivals()
      .map(({ text }) => text)
      .toSorted(),
  ).toEqual(['A file', 'For three']);
});

test('a run that outlasts the connection waits for the correction', async () => {
  const { ana, bo, cut, reconnect } = await startScene();
  const runs = createGate();
  await ana.call('responders.set', {
    agent: 'main',
    program: script(`${runs.wait} console.log(text);`),
    send: true,
  });
  const { id } = await bo.send('For two', {}, { returnImmediately: true });
  const [{ pid }] = await runs.reached();
  await cut();
  await bo.send('For three', { taskId: id });
  runs.open();
  await eventually(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'));
  await reconnect();
  await eventually(async () => expect((await bo.get(id)).artifacts[0].parts[0].text).toBe('For three'));
});

test('a cancel wins over an answer that nobody was shown, and the words are kept', async () => {
  const { ana, bo, cut, reconnect, hooked, reply, task, waitOut } = await startScene();
  const gone = await startReceiver();
  await ana.call('webhooks.allow', { host: gone.host });
  await gone.close();
  await inStep(ana);
  const [{ id }, deleted] = [await hooked('Book it', gone.url), await bo.send('Two', { messageId: 'two' })];
  await cut();
  await waitOut();
  await reply(id, 'Booked');
  await ana.call('tasks.delete', { ids: [deleted.id] });
  await expect.poll(async () => JSON.stringify(await ana.call('webhooks.log', {}))).toMatch(/refused/);
  for (const each of [id, deleted.id]) await bo.result('CancelTask', { id: each });
  await ana.restart();
  await reconnect();

  const seen = await bo.get(id);
  expect([stateOf(seen), seen.artifacts, seen.history.length]).toEqual(['CANCELED', undefined, 1]);
  const { unread, entries } = await task(id);
  expect(unread).toBe(true);
  expect(entries.slice(1).map(({ body }) => body)).toEqual([
    expect.stringMatching(/not sent:\s+Booked/),
    expect.stringMatching(/canceled/),
  ]);
  expect(stateOf(await bo.send('Two', { messageId: 'two' }))).toBe('CANCELED');
});

test('a reply that was shown while cut off is kept, and the owner is told of the cancel', async () => {
  const { bo, direct, receiver, cut, reconnect, hooked, reply, task, waitOut } = await startScene();
  const ids = [(await hooked('By webhook')).id, (await bo.send('By GetTask')).id];
  await cut();
  for (const id of ids) await reply(id, 'Booked');
  await waitOut();
  expect(stateOf((await receiver.received()).json.task)).toBe('COMPLETED');
  expect(stateOf(await direct.get(ids[1]))).toBe('COMPLETED');
  for (const id of ids) await bo.result('CancelTask', { id });
  await reconnect();
  for (const id of ids) {
    expect(stateOf(await bo.get(id))).toBe('COMPLETED');
    expect((await task(id)).entries.at(-1).body).toMatch(/held a cancel.*completed/);
  }
});

test('no read, stream, refusal or webhook shows a final state before the relay has it', async () => {
  const { ana, bo, direct, cable, receiver, hooked, reply } = await startScene();
  const [{ id }, other] = [await hooked('Book it'), await bo.send('Another')];
  const stream = await fetch(ana.address, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${bo.key}` },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SubscribeToTask', params: { id } }),
  });
  await inStep(ana);
  cable.stall('up');
  await reply(id, 'Booked');
  const shown = [];
  const ways = [
    direct.rpc('GetTask', { id }),
    direct.rpc('ListTasks', {}),
    direct.rpc('CancelTask', { id }),
    direct.rpc('SendMessage', { message: textMessage('More', { taskId: id }) }),
    Array.fromAsync(parseSseStream(stream)),
    receiver.received(),
  ].map(async (way) => shown.push(JSON.stringify(await way)));
  for (let round = 0; round < 10; round++) {
    await direct.get(other.id);
    await direct.send('Intake goes on');
  }
  expect(shown).toEqual([]);
  cable.mend();
  await Promise.all(ways);
  for (const answer of shown) expect(answer).toMatch(/completed/i);
});

test('a webhook that was deleted at the relay does not get the reply', async () => {
  const { ana, bo, receiver, cut, reconnect, hooked, reply } = await startScene();
  const [deleted, kept] = [await hooked('One'), await hooked('Two')];
  await cut();
  await bo.result('DeleteTaskPushNotificationConfig', { taskId: deleted.id, id: 'hook' });
  await ana.call('tasks.answer', { id: deleted.id, kind: 'ask', text: 'When?' });
  await reply(kept.id, 'Yes');
  await reconnect();
  await receiver.received();
  await ana.stop();
  expect(receiver.requests.map(({ json }) => json.task.id)).toEqual([kept.id]);
});

test('nothing expires while the relay is out of reach, until the owner leaves it', async () => {
  const { ana, bo, cut, task, waitOut } = await startScene();
  const { id } = await bo.send('Lunch?');
  await cut();
  ana.clock.advance(40 * DAY);
  await waitOut();
  await ana.call('settings.set', { theme: 'dark' });
  expect((await task(id)).state).toBe('submitted');
  await ana.call('relay.leave', { force: true });
  await expect.poll(async () => (await task(id)).state).toBe('failed');
  expect((await relayStatus(ana)).outOfReach).toBe(false);
});

test('a rotation lets in the mail from before it, and a revocation does not', async () => {
  const { ana, relay, bo, cut, reconnect, task } = await startScene();
  const cy = await ana.contact('cy');
  await cut();
  const [early, revoked] = [await bo.send('Before'), await cy.send('Before')];
  for (const { keyId } of [bo, cy]) await ana.call('keys.rotate', { id: keyId, graceSeconds: 0 });
  await ana.call('keys.revoke', { id: cy.keyId });
  relay.clock.advance(1000);
  const late = await bo.send('After');
  await reconnect();
  const states = await Promise.all([early, late, revoked].map(async ({ id }) => (await task(id)).state));
  expect(states).toEqual(['submitted', 'rejected', 'rejected']);
  await expect(bo.get(early.id)).rejects.toMatchObject({ status: 401 });
});

test('a slow relay lets no expired key in, live or away', async () => {
  const { ana, relay, cut, reconnect, task } = await startScene();
  const cy = await ana.contact('cy', { expiresAt: ana.clock.now() + MINUTE });
  await cut();
  relay.clock.jump(-60 * MINUTE);
  ana.clock.advance(2 * MINUTE);
  // The relay cannot know yet that it is slow.
  const held = await cy.send('Too late');
  await reconnect();
  expect((await task(held.id)).bucket).toBe('requests');
  await expect(cy.send('Live')).rejects.toMatchObject({ status: 401 });
  await cut();
  await expect(cy.send('Away')).rejects.toMatchObject({ status: 401 });
});

test('an answer in its undo window is unpublished, and suspending sends it', async () => {
  const { ana, bo, cut } = await startScene();
  const { id } = await bo.send('Lunch?');
  await inStep(ana);
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Yes', undoable: true });
  expect((await relayStatus(ana)).unpublished).toBe(1);
  await ana.service.suspend();
  expect((await ana.call('tasks.get', { id })).state).toBe('completed');
  await cut();
  expect(stateOf(await bo.get(id))).toBe('COMPLETED');
});

test('a trusted follow-up to a working task in Requests reads the same live and away', async () => {
  const { ana, bo, cut, reconnect, task } = await startScene();
  const { id } = await bo.send('Lunch?');
  await ana.call('tasks.answer', { id, kind: 'update', text: 'Looking' });
  await ana.call('requests.quarantine', { ids: [id] });
  expect(stateOf(await bo.send('Live', { taskId: id }))).toBe('WORKING');
  await cut();
  expect(stateOf(await bo.send('Away', { taskId: id }))).toBe('WORKING');
  await reconnect();
  expect(await task(id)).toMatchObject({ state: 'working', bucket: 'requests' });
});
