import { expect } from 'vitest';
import { MINUTE } from '../../../src/shared/clock.ts';
import { callerAt, textMessage } from '../../support/service.ts';
import { gist, http, subscribe } from './http.ts';
import type { Check } from './path.ts';

const knock = (address: string, headers = {}) =>
  callerAt(address).rpc('SendMessage', { message: textMessage('Hello') }, headers);
const statusWith = async (address: string, key: string) =>
  (await knock(address, { authorization: `Bearer ${key}` })).status;

export function credentialChecks(check: Check) {
  check('a key works in either header, and a bad one is never anonymous', [], async (scene) => {
    const { address, key } = await scene.contact();
    const bare = await knock(address);
    expect(bare).toMatchObject({
      status: 401,
      error: { message: expect.stringContaining('X-Agent-API-Key') },
    });
    expect(bare.headers.get('www-authenticate')).toMatch(/^Bearer/);

    await scene.stranger();
    for (const headers of [
      { authorization: `Bearer ${key}` },
      { authorization: `bearer   ${key}` },
      { 'x-agent-api-key': key },
      { 'x-agent-api-key': key, authorization: 'Basic cHJveHk6cHJveHk=' },
    ])
      expect((await knock(address, headers)).result).toBeDefined();
    for (const headers of [
      { authorization: `Bearer ${key}x` },
      { authorization: 'Bearer' },
      { authorization: 'Bearer eyJhbGciOiJub25lIn0.eyJpc3MiOiJpbnRyYXkifQ.' },
      { 'x-agent-api-key': 'wrong' },
      { 'x-agent-api-key': '' },
    ])
      expect([headers, (await knock(address, headers)).status]).toEqual([headers, 401]);
    expect((await scene.stored()).map((task) => task.contact.name)).toEqual(['bo', 'bo', 'bo', 'bo']);
  });

  check('a key stops at expiry, rotation, revocation or a block', [], async (scene) => {
    const { address } = scene;
    const brief = await scene.contact('brief', { expiresAt: scene.inbox.clock.now() + 10 * MINUTE });
    const bo = await scene.contact();
    const { id } = await bo.send('Before the rotation');
    const next = await scene.owner('keys.rotate', { id: bo.keyId, graceSeconds: 600 });
    for (const key of [brief.key, bo.key, next.key]) expect(await statusWith(address, key)).toBe(200);

    await scene.advance(11 * MINUTE);
    expect(await brief.rpc('GetTask', { id })).toMatchObject({
      status: 401,
      error: { message: expect.stringContaining('expired') },
    });
    expect(await statusWith(address, bo.key)).toBe(401);
    expect((await callerAt(address, next.key).get(id)).id).toBe(id);

    await scene.owner('contacts.set', { id: 'bo', trust: 'blocked' });
    expect(await statusWith(address, next.key)).toBe(403);
    await scene.owner('keys.revoke', { id: next.id });
    expect(await statusWith(address, next.key)).toBe(401);
  });

  check('revoking a key ends its open streams', ['follow'], async (scene) => {
    const bo = await scene.contact();
    const { id } = await bo.send('Watch this');
    const stream = await subscribe(bo, id);
    await stream.next();
    await scene.owner('keys.revoke', { id: bo.keyId });
    await scene.answer(id, 'reply', 'Not for a dead key');
    expect((await stream.rest()).map(gist)).toEqual(['error -32000']);
  });

  check("the owner's token is one agent's own contact until it expires", [], async (scene) => {
    await scene.owner('agents.create', { slug: 'work' });
    const { token } = await scene.owner('keys.ownerToken', { seconds: 600 });
    expect(await statusWith(scene.address, token)).toBe(200);
    expect(await statusWith(scene.addressOf('work'), token)).toBe(403);
    const [header, claims, signature] = token.split('.');
    const longer = { ...JSON.parse(Buffer.from(claims!, 'base64url').toString()), sub: 'edited' };
    const edited = [header, Buffer.from(JSON.stringify(longer)).toString('base64url'), signature].join('.');
    expect(await statusWith(scene.address, edited)).toBe(401);
    await scene.advance(11 * MINUTE);
    expect(await statusWith(scene.address, token)).toBe(401);
    expect(await scene.stored()).toMatchObject([{ contact: { kind: 'owner' } }]);
  });

  check("another contact's task looks missing", ['judge tasks'], async (scene) => {
    const [bo, cy, stranger] = [await scene.contact(), await scene.contact('cy'), await scene.stranger()];
    const { id, contextId } = await bo.send('Private');
    const calls: [string, object][] = [
      ['GetTask', { id }],
      ['CancelTask', { id }],
      ['SubscribeToTask', { id }],
      ['CreateTaskPushNotificationConfig', { taskId: id, url: 'https://hooks.example/a2a' }],
      ['ListTaskPushNotificationConfigs', { taskId: id }],
      ['DeleteTaskPushNotificationConfig', { taskId: id, id: 'any' }],
      ['SendMessage', { message: textMessage('Me too', { taskId: id }) }],
    ];
    for (const other of [cy, stranger])
      for (const [method, params] of calls)
        expect([method, (await other.rpc(method, params)).error?.code]).toEqual([method, -32_001]);
    await cy.send('Into your thread', { contextId });
    expect(await scene.owner('tasks.thread', { id })).toMatchObject([{ id, state: 'submitted' }]);
  });

  check('an anonymous task is reached by its id alone', ['read anonymously'], async (scene) => {
    const stranger = await scene.stranger();
    const message = textMessage('Twice');
    const { task } = await stranger.result('SendMessage', { message });
    expect((await stranger.result('SendMessage', { message })).task.id).not.toBe(task.id);
    expect((await stranger.get(task.id)).status.state).toBe('TASK_STATE_SUBMITTED');
    expect((await stranger.rpc('ListTasks', {})).status).toBe(401);
    expect(await scene.owner('tasks.get', { id: task.id })).toMatchObject({
      bucket: 'requests',
      contact: { name: '@a2a_anonymous' },
    });

    await scene.owner('agents.set', { agent: 'main', policy: 'contacts' });
    await scene.answer(task.id, 'reply', 'Still yours to read');
    expect((await stranger.get(task.id)).status.state).toBe('TASK_STATE_COMPLETED');
    expect((await knock(scene.address)).status).toBe(401);
  });

  check('a closed agent takes follow-ups and no new tasks', [], async (scene) => {
    const bo = await scene.contact();
    const { id } = await bo.send('In time');
    await scene.owner('agents.set', { agent: 'main', policy: 'closed' });
    expect(await statusWith(scene.address, bo.key)).toBe(403);
    expect((await bo.send('One more thing', { taskId: id })).id).toBe(id);
    expect(await scene.stored()).toHaveLength(1);
  });

  check('each key has its own rates of sends and reads', [], async (scene) => {
    const bo = await scene.contact('bo', { sendsPerMinute: 2, readsPerMinute: 3 });
    const cy = await scene.contact('cy', { sendsPerMinute: 2 });
    const { id } = await bo.send('One');
    await bo.send('Two');
    const third = { key: bo.key, json: { message: textMessage('Three') } };
    const refused = await http(`${bo.address}message:send`, third);
    expect(refused).toMatchObject({ status: 429, json: { error: { status: 'RESOURCE_EXHAUSTED' } } });
    expect(Number(refused.headers.get('retry-after'))).toSatisfy((seconds) => seconds >= 1 && seconds <= 60);
    const reads = [];
    for (let count = 0; count < 4; count++) reads.push((await bo.rpc('GetTask', { id })).status);
    expect(reads).toEqual([200, 200, 200, 429]);
    await cy.send('Not held up');

    await scene.advance(MINUTE);
    expect((await http(`${bo.address}message:send`, third)).status).toBe(200);
    expect(await scene.stored()).toHaveLength(4);
  });

  check('strangers and bad keys spend budgets of their own', [], async (scene) => {
    const { address, key } = await scene.contact();
    await scene.stranger();
    await scene.owner('contacts.set', { id: '@a2a_anonymous', sendsPerMinute: 1 });
    await scene.owner('settings.set', { failedCredentialsPerMinute: 1 });
    expect([(await knock(address)).status, (await knock(address)).status]).toEqual([200, 429]);
    expect([await statusWith(address, 'guess-1'), await statusWith(address, 'guess-2')]).toEqual([401, 429]);
    expect(await statusWith(address, key)).toBe(200);
  });
}
