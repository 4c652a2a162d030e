// The listener for paired devices: the window's page, and the owner API within a device's rights.
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { z } from 'zod';
import type { DeviceActor } from '../../contract/api.ts';
import { DEVICE_HEADER } from '../../contract/device-rights.ts';
import { FILE_PROCEDURES } from '../../contract/service-file.ts';
import type { StoredFile } from '../../contract/tasks.ts';
import type { Dispatch } from '../../inbox/dispatch.ts';
import type { Inbox } from '../../inbox/inbox.ts';
import { SECOND } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { readJson } from '../../shared/json.ts';
import { KB } from '../../shared/limits.ts';
import { parseInput } from '../../shared/parse-input.ts';
import { safeFileName } from '../file-name.ts';
import {
  createOwnerServer,
  download,
  inputOf,
  sendJson,
  streamEvents,
  untilClosed,
  upload,
} from '../owner-http.ts';
import { createDownloadLinks } from './download-links.ts';
import { cookieFor, cookieHalfOf, isFromAnotherOrigin, originOf } from './origins.ts';
import { createPageFiles } from './page-files.ts';

/** A page learns from the silence that its connection is dead. */
const HEARTBEAT_MS = 15 * SECOND;

/** Whatever is not the page itself is never stored, framed, run or drawn by a browser. */
const HEADERS = new Map([
  ['cache-control', 'no-store'],
  ['content-security-policy', "default-src 'none'; frame-ancestors 'none'; sandbox"],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['referrer-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
]);

const API_PATH = /^\/(?:rpc|files|downloads|events)(?:\/|$)/;
const pairing = z.object({ code: z.string().trim() });
const fileToDownload = z.object({ path: z.string() });

/** The procedure that finds the file at this path. */
const finderIn = (pathname: string): string | undefined =>
  FILE_PROCEDURES.find((name) => pathname === `/files/${name}`);

function refuse(response: ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { 'content-type': 'text/plain' }).end(reason);
}

function asAttachment({ name }: StoredFile): string {
  // The header's syntax does not allow these four, which `encodeURIComponent` leaves as they are.
  const encoded = encodeURIComponent(safeFileName(name)).replaceAll(
    /['()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename*=UTF-8''${encoded}`;
}

/** Returns the function that stops it. */
export async function startWebListener(
  inbox: Inbox,
  dispatch: Dispatch,
  host: string,
  port: number,
): Promise<() => Promise<void>> {
  const { clock, devices, settings } = inbox;
  const servePageFile = createPageFiles();
  const downloadLinks = createDownloadLinks(clock);
  /** The id of the device that each open response goes to. */
  const open = new Map<ServerResponse, string>();

  function streamWithHeartbeat(response: ServerResponse): void {
    // This keeps nginx from holding events back.
    streamEvents(inbox, response.setHeader('x-accel-buffering', 'no'));
    let cancel: () => void;
    (function beat(): void {
      response.write('\n');
      cancel = clock.after(HEARTBEAT_MS, beat);
    })();
    response.once('close', () => cancel());
  }

  async function call(
    device: DeviceActor,
    name: string,
    request: IncomingMessage,
    signal: AbortSignal,
  ): Promise<unknown> {
    const input = await inputOf(request);
    const key = request.headers['idempotency-key'];
    if (!key) return dispatch(device, name, input, signal);
    // Such a call outlives its connection, since a repeat may come for its result.
    return dispatch({ ...device, idempotencyKey: String(key) }, name, input);
  }

  async function answerDevice(
    url: URL,
    pageHalf: string,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const cookieHalf = cookieHalfOf(request, url);
    const device = devices.authenticate({ cookieHalf, pageHalf });
    open.set(response, device.id);
    response.once('close', () => open.delete(response));

    const route = `${request.method} ${url.pathname}`;
    if (route === 'GET /events')
      return streamWithHeartbeat(response.setHeader('set-cookie', cookieFor(cookieHalf, url)));
    if (route === 'POST /files')
      return sendJson(response, await upload(inbox, { kind: 'owner', device: device.id }, request));
    if (route === 'POST /downloads') {
      const { path } = parseInput(fileToDownload, await inputOf(request, KB));
      const { pathname, search } = new URL(path, url);
      if (!finderIn(pathname)) throw new IntrayError('not_found', 'That is not the path of a file.');
      return sendJson(response, downloadLinks.add({ path: pathname + search, pageHalf }));
    }
    const finder = request.method === 'GET' && finderIn(url.pathname);
    if (finder) {
      const file = (await dispatch(
        device,
        finder,
        readJson(decodeURIComponent(url.search.slice(1))),
      )) as StoredFile;
      return download(inbox, file, response.setHeader('content-disposition', asAttachment(file)));
    }
    if (!route.startsWith('POST /rpc/'))
      throw new IntrayError('not_found', 'Calls go to POST /rpc/<procedure>.');
    sendJson(
      response,
      await call(device, url.pathname.slice('/rpc/'.length), request, untilClosed(response)),
    );
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeaders(HEADERS);
    const origin = originOf(request, port, settings.get().webUrl);
    if (!origin)
      return refuse(
        response,
        403,
        'Intray does not answer to this host name. If it is yours, put it in the setting web-url.',
      );
    if (isFromAnotherOrigin(request, origin))
      return refuse(
        response,
        403,
        'Intray answers only its own page. A proxy must pass the Host header on unchanged.',
      );
    if (!request.url?.startsWith('/')) return refuse(response, 404, 'Not found');

    const url = new URL(origin.origin + request.url);
    const link = request.method === 'GET' ? downloadLinks.find(url.pathname) : undefined;
    if (link) return answerDevice(new URL(link.path, url), link.pageHalf, request, response);
    if (API_PATH.test(url.pathname))
      return answerDevice(url, String(request.headers[DEVICE_HEADER]), request, response);
    if (request.method === 'GET' || request.method === 'HEAD')
      return servePageFile(url.pathname, request, response);
    if (request.method !== 'POST' || url.pathname !== '/pair') return refuse(response, 404, 'Not found');
    const { credential } = await devices.pair(parseInput(pairing, await inputOf(request, KB)).code);
    sendJson(response.setHeader('set-cookie', cookieFor(credential.cookieHalf, origin)), credential.pageHalf);
  }

  const server = createOwnerServer(answer);
  await once(server.listen(port, host), 'listening');

  // A device that signs out is given its answer first.
  const stopCutting = devices.onRevoked((id) =>
    setImmediate(() => {
      for (const [response, deviceId] of open)
        if (deviceId === id && !response.writableEnded) response.destroy();
    }),
  );

  return async () => {
    stopCutting();
    server.close().closeAllConnections();
    await once(server, 'close');
  };
}
