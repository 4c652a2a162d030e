import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Actor } from '../contract/api.ts';
import { escapeLineBreaks, readJson } from '../shared/json.ts';
import { hashKey } from '../shared/key-hash.ts';
import { formatBytes, LIMITS, MB } from '../shared/limits.ts';
import {
  AGENT_NAME_HEADER,
  AGENT_SESSION_HEADER,
  FILE_HEADER,
  FILE_PROCEDURES,
  SERVICE_FILE,
  type ServiceFile,
} from '../contract/service-file.ts';
import { messageOf, IntrayError } from '../shared/errors.ts';
import type { Dispatch } from '../inbox/dispatch.ts';
import type { Inbox } from '../inbox/inbox.ts';
import { createAttachment } from '../inbox/files/transfers.ts';
import type { StoredFile } from '../contract/tasks.ts';
import { writeFile } from '../a2a/model/files.ts';

const BODY_BYTES = 2 * LIMITS.requestBytes;
const UNREAD_EVENT_BYTES = MB;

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

async function inputOf(request: IncomingMessage): Promise<unknown> {
  if (!(Number(request.headers['content-length']) <= BODY_BYTES))
    throw new IntrayError(
      'too_large',
      `A call needs a Content-Length, of at most ${formatBytes(BODY_BYTES)}.`,
    );
  return text(request)
    .then(readJson)
    .catch((error: unknown) => {
      throw new IntrayError('parse_error', `The input is not JSON: ${messageOf(error)}`);
    });
}

/** Serves the owner API to the CLI and MCP, as `OwnerLink` describes. Returns the function that stops it. */
export async function startOwnerListener(
  { home, ownerEvents, files }: Inbox,
  dispatch: Dispatch,
): Promise<() => Promise<void>> {
  const ownerToken = randomBytes(32).toString('hex');
  const agentToken = randomBytes(32).toString('hex');

  function actorOf(request: IncomingMessage): Actor {
    // Hashes are compared, so the time that it takes says nothing of a token.
    const given = hashKey(request.headers.authorization ?? '');
    if (given === hashKey(`Bearer ${ownerToken}`)) return { kind: 'owner' };
    if (given === hashKey(`Bearer ${agentToken}`)) return agentFrom(request);
    throw new IntrayError('unauthenticated', `This needs a token from ${SERVICE_FILE} in the data folder.`);
  }

  function streamEvents(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders();
    const stop = ownerEvents.listen((event) => {
      if (response.writableLength > UNREAD_EVENT_BYTES) response.destroy();
      else response.write(`${escapeLineBreaks(JSON.stringify(event))}\n`);
    });
    response.once('close', stop);
  }

  async function download(file: StoredFile, response: ServerResponse): Promise<void> {
    response.writeHead(200, {
      'content-type': 'application/octet-stream',
      'content-length': file.size,
      [FILE_HEADER]: encodeURIComponent(JSON.stringify(file)),
    });
    // A failure drops the connection short of the stated length, which is how the client learns of it.
    await pipeline(files.read(file), response).catch(() => {});
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const actor = actorOf(request);
    const { method, url = '' } = request;
    if (method === 'GET' && url === '/events' && actor.kind === 'owner') return streamEvents(response);
    if (method === 'POST' && url === '/files') {
      const ref = await writeFile(
        createAttachment(files, actor),
        request.iterator({ destroyOnReturn: false }),
      ).finally(() => request.resume());
      return void response.setHeader('content-type', 'application/json').end(JSON.stringify(ref));
    }
    const finder = FILE_PROCEDURES.find((name) => url === `/files/${name}`);
    if (method === 'POST' && finder)
      return download((await dispatch(actor, finder, await inputOf(request))) as StoredFile, response);
    if (method !== 'POST' || !url.startsWith('/rpc/'))
      throw new IntrayError('not_found', 'Calls go to POST /rpc/<procedure>.');
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    const result = await dispatch(actor, url.slice('/rpc/'.length), await inputOf(request), gone.signal);
    response.setHeader('content-type', 'application/json').end(JSON.stringify(result ?? null));
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error: unknown) => {
      const failure = error instanceof IntrayError ? error : new IntrayError('internal', messageOf(error));
      response.writeHead(failure.code === 'unauthenticated' ? 401 : 400, {
        'content-type': 'application/json',
      });
      response.end(JSON.stringify(failure));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const path = join(home, SERVICE_FILE);
  const link: ServiceFile = {
    pid: process.pid,
    port: (server.address() as AddressInfo).port,
    ownerToken,
    agentToken,
  };
  try {
    writeFileSync(`${path}.new`, JSON.stringify(link), { mode: 0o600 });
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
