// Agents built on the official SDK's servers, 1.x and 0.3, whose every move the test makes.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import * as current from '@a2a-js/sdk/server';
import * as currentExpress from '@a2a-js/sdk/server/express';
import * as legacy from 'a2a-sdk-v03/server';
import * as legacyExpress from 'a2a-sdk-v03/server/express';
import express, { type RequestHandler } from 'express';
import { onTestFinished, vi } from 'vitest';
import { isTerminalOrInterrupted, type TaskState, A2A_STATES } from '../../src/a2a/model/a2a-types.ts';

export interface AgentKind {
  version?: '1.0' | '0.3';
  binding?: 'JSONRPC' | 'HTTP+JSON';
  streaming?: boolean;
}

interface Options extends AgentKind {
  /** Answers each message with a bare Message of these parts. */
  bare?: object[];
  /** Fields that replace the card's own. */
  card?: object;
}

/** Parts are written and read in 1.0. */
const toLegacy = ({ text, raw, data, filename, mediaType }: any) =>
  text !== undefined
    ? { kind: 'text', text }
    : raw !== undefined
      ? { kind: 'file', file: { bytes: raw, name: filename, mimeType: mediaType } }
      : { kind: 'data', data };
const fromLegacy = ({ kind, text, file, data }: any) =>
  kind === 'text' ? { text } : kind === 'file' ? { raw: file.bytes, filename: file.name } : { data };

const SDKS = {
  '1.0': {
    server: current,
    routes: currentExpress,
    card: (url: string, protocolBinding: string, fields: object) =>
      AgentCard.fromJSON({
        supportedInterfaces: [{ url, protocolBinding, protocolVersion: '1.0' }],
        ...fields,
      }),
    read: (message: any) => Message.toJSON(message),
    message: (parts: object[], ids: object) => ({
      messageId: randomUUID(),
      role: 'ROLE_AGENT',
      parts,
      ...ids,
    }),
    state: (state: TaskState) => A2A_STATES[state],
    part: (part: object) => part,
    event: (kind: string, body: object) =>
      ({
        message: () => current.AgentEvent.message(Message.fromJSON(body)),
        task: () => current.AgentEvent.task(Task.fromJSON(body)),
        'status-update': () => current.AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(body)),
        'artifact-update': () => current.AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(body)),
      })[kind]!(),
  },
  '0.3': {
    server: legacy,
    routes: legacyExpress,
    card: (url: string, preferredTransport: string, fields: object) => ({
      url,
      preferredTransport,
      protocolVersion: '0.3.0',
      ...fields,
    }),
    read: (message: any) => ({ ...message, parts: message.parts.map(fromLegacy) }),
    message: (parts: object[], ids: object) => ({
      kind: 'message',
      messageId: randomUUID(),
      role: 'agent',
      parts: parts.map(toLegacy),
      ...ids,
    }),
    state: (state: TaskState) => state,
    part: toLegacy,
    event: (kind: string, body: object) => ({ kind, ...body }),
  },
};

export async function startSdkAgent({
  version = '1.0',
  binding = 'JSONRPC',
  streaming = true,
  bare,
  card,
}: Options = {}) {
  const sdk: any = SDKS[version];
  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  function executionFor({ taskId, contextId, userMessage }: any, bus: any, end: () => void) {
    const ids = { taskId, contextId };
    return {
      ...ids,
      message: sdk.read(userMessage),
      status(state: TaskState, text?: string) {
        const message = text === undefined ? undefined : sdk.message([{ text }], ids);
        const status = { state: sdk.state(state), message, timestamp: new Date().toISOString() };
        bus.publish(sdk.event('status-update', { ...ids, status, final: isTerminalOrInterrupted(state) }));
        if (isTerminalOrInterrupted(state)) end();
      },
      artifact(parts: object[], append = false) {
        const artifact = { artifactId: 'result', parts: parts.map(sdk.part) };
        bus.publish(sdk.event('artifact-update', { ...ids, artifact, append }));
      },
    };
  }
  const executions: ReturnType<typeof executionFor>[] = [];
  const canceled: string[] = [];

  const executor = {
    execute: (context: any, bus: any) =>
      new Promise<void>((end) => {
        const { taskId: id, contextId, userMessage, task } = context;
        executions.push(executionFor(context, bus, end));
        if (bare) {
          bus.publish(sdk.event('message', sdk.message(bare, { contextId })));
          return end();
        }
        const status = { state: sdk.state('submitted'), timestamp: new Date().toISOString() };
        const history = (task?.history ?? [userMessage]).map((each: any) =>
          version === '1.0' ? Message.toJSON(each) : each,
        );
        bus.publish(sdk.event('task', { id, contextId, status, history }));
      }),
    async cancelTask(taskId: string) {
      canceled.push(taskId);
      executions.findLast((execution) => execution.taskId === taskId)?.status('canceled');
    },
  };

  const agentCard = sdk.card(`${origin}/rpc`, binding, {
    name: 'Weather',
    description: 'Knows the weather.',
    version: '1.0.0',
    provider: { organization: 'Example', url: 'https://example.org' },
    capabilities: { streaming },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
    skills: [{ id: 'forecast', name: 'Forecast', description: 'Tomorrow, anywhere.', tags: [] }],
    ...card,
  });
  const requestHandler = new sdk.server.DefaultRequestHandler(
    agentCard,
    new sdk.server.InMemoryTaskStore(),
    executor,
  );
  const requests: express.Request[] = [];
  let intercept: RequestHandler | undefined;
  app.use(
    express.json({ limit: '40mb', verify: (request: any, _, body) => void (request.raw = String(body)) }),
    (request, response, next) => {
      requests.push(request);
      return intercept ? intercept(request, response, next) : next();
    },
  );
  app.use('/.well-known/agent-card.json', sdk.routes.agentCardHandler({ agentCardProvider: requestHandler }));
  const routes = binding === 'JSONRPC' ? sdk.routes.jsonRpcHandler : sdk.routes.restHandler;
  app.use('/rpc', routes({ requestHandler, userBuilder: sdk.routes.UserBuilder.noAuthentication }));

  return {
    origin,
    requests,
    executions,
    canceled,
    /** The JSON-RPC calls of this method so far. */
    calls: (method: string) => requests.filter(({ body }) => body?.method === method),
    /** Waits for the `count`th message. */
    execution: (count = 1) =>
      vi.waitUntil(() => executions[count - 1], { timeout: 30_000, interval: 10 }) as Promise<
        (typeof executions)[number]
      >,
    /** Stands in front of the SDK until it is called again with nothing. */
    intercept: (handler?: RequestHandler) => void (intercept = handler),
  };
}
