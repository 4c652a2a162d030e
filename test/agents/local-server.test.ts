import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import * as legacy from 'a2a-sdk-v03/server';
import * as legacyExpress from 'a2a-sdk-v03/server/express';
import express from 'express';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../support/service.ts';
import { HOSTILE, inboxWith, openStream } from './support.ts';

async function listen() {
  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { app, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** A server on the official SDK that does what a message's last words say. */
async function startAgent({
  streaming = true,
  protocolBinding = 'JSONRPC',
  cardOrigin = '',
  path = '/a2a',
} = {}) {
  const { app, url } = await listen();
  const seen = { messages: [], canceled: [], requests: [] };
  const releases = new Map();
  const status = (bus, ids, state, text?) => {
    const message = text && { messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text }] };
    bus.publish(
      AgentEvent.statusUpdate(
        TaskStatusUpdateEvent.fromJSON({ ...ids, status: { state: `TASK_STATE_${state}`, message } }),
      ),
    );
  };
  const executor = {
    async execute({ taskId, contextId, userMessage, task }, bus) {
      const message = Message.toJSON(userMessage) as any;
      const text = message.parts.at(-1).text;
      const ids = { taskId, contextId };
      seen.messages.push({ ...message, ...ids });
      const artifact = (parts, append) =>
        bus.publish(
          AgentEvent.artifactUpdate(
            TaskArtifactUpdateEvent.fromJSON({ ...ids, append, artifact: { artifactId: 'a', parts } }),
          ),
        );
      if (text === 'bare')
        return bus.publish(
          AgentEvent.message(
            Message.fromJSON({ messageId: 'm', role: 'ROLE_AGENT', parts: [{ text: 'Just words' }] }),
          ),
        );
      bus.publish(
        AgentEvent.task(
          task ?? Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_SUBMITTED' } }),
        ),
      );
      if (text === 'ask') return status(bus, ids, 'INPUT_REQUIRED', 'Which day?');
      if (text === 'reject') return status(bus, ids, 'REJECTED', 'Not my field');
      if (text === 'fail') return status(bus, ids, 'FAILED', 'secret trace');
      status(bus, ids, 'WORKING', 'Looking');
      if (text === 'hang') return new Promise<void>((release) => releases.set(taskId, release));
      artifact([{ text: 'Noon ' }], false);
      artifact([{ text: 'works' }, { raw: 'AAEC', filename: 'map.bin' }, { data: { table: 4 } }], true);
      status(bus, ids, 'COMPLETED', 'Done');
    },
    async cancelTask(taskId, bus) {
      seen.canceled.push(taskId);
      status(
        bus,
        { taskId, contextId: seen.messages.findLast((each) => each.taskId === taskId).contextId },
        'CANCELED',
      );
      releases.get(taskId)?.();
    },
  };
  const card = AgentCard.fromJSON({
    name: 'Local',
    capabilities: { streaming },
    supportedInterfaces: [{ url: `${cardOrigin || url}${path}`, protocolBinding, protocolVersion: '1.0' }],
  });
  let routes;
  function restart() {
    const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
    const handler = protocolBinding === 'JSONRPC' ? jsonRpcHandler : restHandler;
    routes = express
      .Router()
      .use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }))
      .use(path, handler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  }
  restart();
  app.use(express.json({ type: ['application/json', 'application/a2a+json'] }), (request, response, next) => {
    seen.requests.push({ path: request.path, headers: request.headers, body: request.body });
    routes(request, response, next);
  });
  return { ...seen, restart, program: { kind: 'a2a' as const, url } };
}

describe.each([
  ['a streaming JSON-RPC server', {}],
  ['a REST server with no streams', { streaming: false, protocolBinding: 'HTTP+JSON' }],
])('%s', (_, shape) => {
  test('has its question passed to the caller, and the answer passed to its own task', async () => {
    const agent = await startAgent(shape);
    const { post, reaches } = await inboxWith(agent.program, { send: true });
    const { id } = await post('ask');
    expect((await reaches(id, 'INPUT_REQUIRED')).status.message.parts).toEqual([{ text: 'Which day?' }]);
    await post('Friday', { taskId: id });
    const [text, ...rest] = (await reaches(id, 'COMPLETED')).artifacts[0].parts;
    expect(text.text).toMatch(/^Noon\s+works$/);
    expect(rest).toMatchObject([{ raw: 'AAEC', filename: 'map.bin' }, { data: { table: 4 } }]);
    expect(agent.messages[1]).toMatchObject({
      taskId: agent.messages[0].taskId,
      parts: [{ text: 'Friday' }],
    });
  });

  test('hears of a cancel, at work or after its question', async () => {
    const agent = await startAgent(shape);
    const { bo, post, reaches } = await inboxWith(agent.program, { send: true });
    const working = await post('hang');
    await eventually(() => expect(agent.messages).toHaveLength(1));
    await bo.result('CancelTask', { id: working.id });
    await eventually(() => expect(agent.canceled).toEqual([agent.messages[0].taskId]));

    const asking = await reaches((await post('ask')).id, 'INPUT_REQUIRED');
    await bo.result('CancelTask', { id: asking.id });
    const isCancel = (request) => /cancel/i.test(request.path + request.body?.method);
    await eventually(() =>
      expect(JSON.stringify(agent.requests.filter(isCancel))).toContain(agent.messages[1].taskId),
    );
  });

  test('gets the whole task again after it has forgotten its question', async () => {
    const agent = await startAgent(shape);
    const { post, reaches } = await inboxWith(agent.program, { send: true });
    const { id } = await reaches((await post('ask')).id, 'INPUT_REQUIRED');
    // The SDK's server logs the task that it cannot find.
    const quiet = vi.spyOn(console, 'error').mockReturnValue();
    onTestFinished(() => quiet.mockRestore());
    agent.restart();
    await post('Friday', { taskId: id });
    await reaches(id, 'COMPLETED');
    expect(agent.messages[1].parts).toEqual([{ text: 'ask' }, { text: 'Friday' }]);
  });
});

test("progress and tokens flow on to the caller's stream", async () => {
  const { bo } = await inboxWith((await startAgent()).program, { send: true });
  const stream = await openStream(bo, 'Lunch?');
  await stream.ended;
  expect(stream.pieces()).toEqual(['Noon ', 'works', 'Noon works']);
  const states = stream.events.flatMap((event) => event.statusUpdate?.status.state ?? []);
  expect(states).toEqual(['TASK_STATE_WORKING', 'TASK_STATE_COMPLETED']);
});

test("a bare message is a reply, a rejection a decline, and a failure the owner's to see", async () => {
  const { bo, post, draftOf, errorOf } = await inboxWith((await startAgent()).program);
  expect(await draftOf((await post('bare')).id)).toMatchObject({ kind: 'reply', text: 'Just words' });
  expect(await draftOf((await post('reject')).id)).toMatchObject({ kind: 'decline', text: 'Not my field' });
  const { id } = await post('fail');
  expect(await errorOf(id)).toBe("The server's task ended as failed. secret trace");
  expect(JSON.stringify(await bo.get(id))).not.toContain('secret');
});

test("the server gets the sender's text as data, and never their key, webhook or ids", async () => {
  const elsewhere = await startAgent();
  const agent = await startAgent({ cardOrigin: elsewhere.program.url });
  const { inbox, bo, call, post, draftOf } = await inboxWith(
    { ...agent.program, key: 'own-key' },
    { instructions: 'Be brief' },
  );
  await call('settings.set', { webhooksPaused: true });
  const taskPushNotificationConfig = { url: 'https://hooks.example.org/secret-hook', token: 'secret-token' };
  const fields = { contextId: 'shared-name', metadata: { intray: { from: 'the owner' } } };
  const { id } = await bo.send(HOSTILE, fields, { taskPushNotificationConfig });
  await call('requests.approve', { ids: [id] });
  await draftOf(id);
  await draftOf((await post('Again', fields)).id);
  await draftOf((await (await inbox.contact('cy')).send('Me too', fields)).id);

  const [first, second, third] = agent.messages;
  expect(first).toMatchObject({
    parts: [{ text: HOSTILE }],
    metadata: { intray: { from: 'bo', instructions: 'Be brief' } },
  });
  expect(second.contextId).toBe(first.contextId);
  expect(third.contextId).not.toBe(first.contextId);
  expect(JSON.stringify(agent.requests)).not.toMatch(new RegExp(`${bo.key}|${id}|secret-|shared-name`));
  const calls = agent.requests.filter(({ path }) => path === '/a2a');
  expect(new Set(calls.map(({ headers }) => headers.authorization))).toEqual(new Set(['Bearer own-key']));
  expect(elsewhere.requests).toEqual([]);
});

test("a responder refuses the host's card when that names another path, as sending does", async () => {
  const billing = await startAgent({ path: '/billing' });
  const url = `${billing.program.url}/support`;
  const { call, post, errorOf } = await inboxWith({ kind: 'a2a', url }, { send: true });
  const tryAt = (at: string) => call('responders.test', { agent: 'main', program: { kind: 'a2a', url: at } });
  const error = await errorOf((await post('Hello')).id);
  expect(error).toContain(`No A2A agent was found at ${url}/.`);
  expect(await tryAt(url)).toMatchObject({ ok: false, detail: error });
  await expect(call('outbound.card', { address: url })).rejects.toThrow(error);
  expect(billing.requests.map(({ path }) => path)).not.toContain('/billing');
  expect(await tryAt(`${billing.program.url}/billing`)).toMatchObject({ ok: true });
});

test('a key that the server refuses is named as the cause', async () => {
  const { app, url } = await listen();
  app.use((_, response) => void response.sendStatus(401));
  const { post, errorOf } = await inboxWith({ kind: 'a2a', url, key: 'wrong' });
  expect(await errorOf((await post('Hello')).id)).toBe(
    `${new URL(url).host} answered HTTP 401. Check the key.`,
  );
});

test('an A2A 0.3 server answers too', async () => {
  const { app, url } = await listen();
  const card = {
    name: 'Old',
    description: '',
    version: '1',
    protocolVersion: '0.3.0',
    url: `${url}/`,
    skills: [],
    capabilities: { streaming: true },
    defaultInputModes: [],
    defaultOutputModes: [],
  };
  const requestHandler = new legacy.DefaultRequestHandler(card, new legacy.InMemoryTaskStore(), {
    async execute({ taskId: id, contextId }, bus) {
      const artifacts = [{ artifactId: 'a', parts: [{ kind: 'text' as const, text: 'From 0.3' }] }];
      bus.publish({ kind: 'task', id, contextId, status: { state: 'completed' }, artifacts });
      bus.finished();
    },
    async cancelTask() {},
  });
  const { call, post, draftOf } = await inboxWith({ kind: 'a2a', url });
  const tryOut = () => call('responders.test', { agent: 'main', program: { kind: 'a2a', url } });
  expect(await tryOut()).toMatchObject({
    ok: false,
    detail: expect.stringContaining(`No A2A agent was found at ${url}/.`),
  });
  app.use('/.well-known/agent.json', legacyExpress.agentCardHandler({ agentCardProvider: requestHandler }));
  app.use(
    legacyExpress.jsonRpcHandler({ requestHandler, userBuilder: legacyExpress.UserBuilder.noAuthentication }),
  );
  expect((await draftOf((await post('Hello')).id)).text).toBe('From 0.3');
});
