import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Actor } from '../contract/api.ts';
import { hashKey } from '../shared/key-hash.ts';
import { LIMITS } from '../shared/limits.ts';
import {
  AGENT_NAME_HEADER,
  AGENT_SESSION_HEADER,
  FILE_PROCEDURES,
  SERVICE_FILE,
  type ServiceFile,
} from '../contract/service-file.ts';
import { messageOf, IntrayError } from '../shared/errors.ts';
import type { Dispatch } from '../inbox/dispatch.ts';
import type { Inbox } from '../inbox/inbox.ts';
import type { StoredFile } from '../contract/tasks.ts';
import {
  createOwnerServer,
  download,
  inputOf,
  sendJson,
  streamEvents,
  untilClosed,
  upload,
} from './owner-http.ts';

function agentFrom({ headers }: IncomingMessage): Actor {
  const read = (header: string): string =>
    decodeURIComponent(String(headers[header] ?? '')).slice(0, LIMITS.nameCharacters);
  const name = read(AGENT_NAME_HEADER).trim() || 'agent';
  // These two names mean something else in the record of who wrote a message.
  return {
    kind: 'agent',
    name: /^(?:owner|intray)$/i.test(name) ? `${name} (agent)` : name,
    session: read(AGENT_SESSION_HEADER),
  };
}

/** Serves the owner API to the CLI and MCP, as `ServiceFile` describes. Returns the function that stops it. */
export async function startOwnerListener(inbox: Inbox, dispatch: Dispatch): Promise<() => Promise<void>> {
  const ownerToken = randomBytes(32).toString('hex');
  const agentToken = randomBytes(32).toString('hex');

  function actorOf(request: IncomingMessage): Actor {
    // Hashes are compared, so the time that it takes says nothing of a token.
    const given = hashKey(request.headers.authorization ?? '');
    if (given === hashKey(`Bearer ${ownerToken}`)) return { kind: 'owner' };
    if (given === hashKey(`Bearer ${agentToken}`)) return agentFrom(request);
    throw new IntrayError('unauthenticated', `This needs a token from ${SERVICE_FILE} in the data folder.`);
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const actor = actorOf(request);
    const { method, url = '' } = request;
    if (method === 'GET' && url === '/events' && actor.kind === 'owner') return streamEvents(inbox, response);
    if (method === 'POST' && url === '/files') return sendJson(response, await upload(inbox, actor, request));
    const finder = FILE_PROCEDURES.find((name) => url === `/files/${name}`);
    if (method === 'POST' && finder)
      return download(inbox, (await dispatch(actor, finder, await inputOf(request))) as StoredFile, response);
    if (method !== 'POST' || !url.startsWith('/rpc/'))
      throw new IntrayError('not_found', 'Calls go to POST /rpc/<procedure>.');
    const signal = untilClosed(response);
    sendJson(response, await dispatch(actor, url.slice('/rpc/'.length), await inputOf(request), signal));
  }

  const server = createOwnerServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const path = join(inbox.home, SERVICE_FILE);
  const file: ServiceFile = {
    pid: process.pid,
    port: (server.address() as AddressInfo).port,
    ownerToken,
    agentToken,
  };
  try {
    writeFileSync(`${path}.new`, JSON.stringify(file), { mode: 0o600 });
    renameSync(`${path}.new`, path);
  } catch (error) {
    server.close();
    throw new IntrayError('unavailable', `Intray cannot write ${path}: ${messageOf(error)}.`);
  }

  return async () => {
    rmSync(path, { force: true });
    server.close().closeAllConnections();
    await once(server, 'close');
  };
}
