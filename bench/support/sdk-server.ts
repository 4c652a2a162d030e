// The yardstick: an inbox as the official SDK would have it, on its SQLite store, as durable as Intray.
// `node sdk-server.ts DATABASE [--streams]`. It never answers, so each task stays SUBMITTED.
import { execFileSync } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { AgentCard, TaskState } from '@a2a-js/sdk';
import { AgentEvent, type AgentExecutor, DefaultRequestHandler } from '@a2a-js/sdk/server';
import { DatabaseTaskStore } from '@a2a-js/sdk/server/database';
import { jsonRpcHandler } from '@a2a-js/sdk/server/express';
import Database from 'better-sqlite3';
import express from 'express';
import { Kysely, SqliteDialect } from 'kysely';

const [path, ...flags] = process.argv.slice(2);

const migrator = fileURLToPath(new URL('cli/a2a_db.js', import.meta.resolve('@a2a-js/sdk')));
execFileSync(process.execPath, [migrator, 'upgrade', '--url', `sqlite:${path}`]);
const database = new Database(path);
database.pragma('journal_mode = WAL');
database.pragma('synchronous = FULL');
database.pragma('fullfsync = ON');

const leaveWaiting: AgentExecutor = {
  async execute(request, events) {
    events.publish(
      AgentEvent.task({
        id: request.taskId,
        contextId: request.contextId,
        status: {
          state: TaskState.TASK_STATE_SUBMITTED,
          timestamp: new Date().toISOString(),
          message: undefined,
        },
        history: [request.userMessage],
        artifacts: [],
        metadata: undefined,
      }),
    );
  },
  async cancelTask() {},
};

const app = express();
const server = app.listen(0, '127.0.0.1');
await once(server, 'listening');
const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}/a2a`;

const card = AgentCard.fromJSON({
  name: 'SDK inbox',
  capabilities: { streaming: true },
  supportedInterfaces: [{ url: address, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
});
const store = new DatabaseTaskStore(new Kysely({ dialect: new SqliteDialect({ database }) }));
// A waiting task can be subscribed to only while its event bus is kept, which would slow the other runs.
const options = flags.includes('--streams') ? { keepBusAliveStates: [TaskState.TASK_STATE_SUBMITTED] } : {};
const unset = undefined;
const requestHandler = new DefaultRequestHandler(
  card,
  store,
  leaveWaiting,
  unset,
  unset,
  unset,
  unset,
  unset,
  options,
);

const key = randomUUID();
const keyHash = hash('sha256', `Bearer ${key}`);
app.use(
  '/a2a',
  (request, response, next) =>
    hash('sha256', request.headers.authorization ?? '') === keyHash ? next() : response.sendStatus(401),
  jsonRpcHandler({ requestHandler, userBuilder: async () => ({ userName: 'bo', isAuthenticated: true }) }),
);
console.log(JSON.stringify({ address, key }));
