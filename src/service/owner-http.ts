// The owner API over HTTP, as far as it is the same for programs on this computer and for paired devices.
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { type FileRef, writeFile } from '../a2a/model/files.ts';
import type { Actor } from '../contract/api.ts';
import { FILE_HEADER } from '../contract/service-file.ts';
import type { StoredFile } from '../contract/tasks.ts';
import { createAttachment } from '../inbox/files/transfers.ts';
import type { Inbox } from '../inbox/inbox.ts';
import { IntrayError, messageOf } from '../shared/errors.ts';
import { escapeLineBreaks, readJson } from '../shared/json.ts';
import { formatBytes, LIMITS, MB } from '../shared/limits.ts';

const BODY_BYTES = 2 * LIMITS.requestBytes;
const UNREAD_EVENT_BYTES = MB;

export async function inputOf(request: IncomingMessage, mostBytes = BODY_BYTES): Promise<unknown> {
  if (!(Number(request.headers['content-length']) <= mostBytes))
    throw new IntrayError(
      'too_large',
      `A call needs a Content-Length, of at most ${formatBytes(mostBytes)}.`,
    );
  return text(request)
    .then(readJson)
    .catch((error: unknown) => {
      throw new IntrayError('parse_error', `The input is not JSON: ${messageOf(error)}`);
    });
}

export function sendJson(response: ServerResponse, value: unknown, status = 200): void {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json').end(JSON.stringify(value ?? null));
}

export function untilClosed(response: ServerResponse): AbortSignal {
  const closed = new AbortController();
  response.once('close', () => closed.abort());
  return closed.signal;
}

export function streamEvents({ ownerEvents }: Inbox, response: ServerResponse): void {
  response.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders();
  const stop = ownerEvents.listen((event) => {
    if (response.writableLength > UNREAD_EVENT_BYTES) response.destroy();
    else response.write(`${escapeLineBreaks(JSON.stringify(event))}\n`);
  });
  response.once('close', stop);
}

export function upload({ files }: Inbox, actor: Actor, request: IncomingMessage): Promise<FileRef> {
  return writeFile(createAttachment(files, actor), request.iterator({ destroyOnReturn: false })).finally(() =>
    request.resume(),
  );
}

export async function download({ files }: Inbox, file: StoredFile, response: ServerResponse): Promise<void> {
  response.writeHead(200, {
    'content-type': 'application/octet-stream',
    'content-length': file.size,
    [FILE_HEADER]: encodeURIComponent(JSON.stringify(file)),
  });
  // A failure drops the connection short of the stated length, which is how the client learns of it.
  await pipeline(files.read(file), response).catch(() => {});
}

/** A credential that is missing or wrong, as opposed to a remote agent's refusal of a key that was passed on to it. */
const isUnknownClient = ({ code, details }: IntrayError): boolean =>
  code === 'unauthenticated' && !details.field;

/** Whatever `answer` throws goes to the client as an `ErrorJson`. */
export function createOwnerServer(
  answer: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): Server {
  return createServer((request, response) => {
    answer(request, response).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      const failure = error instanceof IntrayError ? error : new IntrayError('internal', messageOf(error));
      sendJson(response, failure, isUnknownClient(failure) ? 401 : 400);
    });
  });
}
