// Opens the WebSocket to a relay, and explains any failure in words for the owner.
import type { IncomingMessage } from 'node:http';
import type { WebSocket } from 'ws';
import { KB } from '../../shared/limits.ts';
import { openSocket } from '../../shared/http/open-socket.ts';
import { isLoopback } from '../../shared/loopback.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import { TUNNEL_PATH, TUNNEL_VERSION } from '../../tunnel/protocol.ts';
import { SOCKET_OPTIONS } from '../../tunnel/transport/websocket.ts';

const DIAL_MS = 10 * SECOND;

const CAUSES: [code: RegExp, cause: string][] = [
  [/^(?:ENOTFOUND|EAI_)/, 'its name was not found. Check the spelling, and that this computer is online'],
  [/^ECONNREFUSED/, 'nothing is listening there. Check the address, and that the relay is running'],
  [/^E(?:NET|HOST)(?:UNREACH|DOWN)/, 'this computer seems to be offline'],
  [
    /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/,
    'its certificate is not trusted. This network may want you to sign in first',
  ],
  [
    /^(?:EPROTO|ERR_SSL)/,
    'it does not speak https. For a relay on this computer, begin the address with http://',
  ],
];

function unreachable(url: string, error: NodeJS.ErrnoException): IntrayError {
  const cause = CAUSES.find(([code]) => code.test(error.code ?? ''))?.[1] ?? (error.message || error.code);
  return new IntrayError('unavailable', `The relay at ${url} cannot be reached: ${cause}.`);
}

async function upgradeError(url: string, response: IncomingMessage): Promise<IntrayError> {
  const { statusCode = 0, headers } = response;
  if (statusCode === 426) {
    let text = '';
    for await (const chunk of response.setEncoding('utf8')) if ((text += String(chunk)).length > KB) break;
    const message = /"message":"([^"]+)"/.exec(text)?.[1];
    if (message) return new IntrayError('version_not_supported', message);
  }
  const cause =
    statusCode >= 500
      ? 'The relay behind it may be down.'
      : headers.location
        ? `It points to ${headers.location}.`
        : 'Check the address, and that its proxy passes WebSockets.';
  return new IntrayError(
    'unavailable',
    `${url} answered with HTTP ${statusCode}, not as an Intray relay. ${cause}`,
  );
}

export async function dial(
  url: string,
  signal: AbortSignal,
): Promise<{ socket: WebSocket; bytesRead(): number }> {
  const { protocol, hostname } = new URL(url);
  if (protocol !== 'https:' && !isLoopback(hostname))
    throw new IntrayError(
      'invalid_params',
      `A relay on another computer must use https, since your callers' keys pass through it. Try ${url.replace('http:', 'https:')}.`,
      { field: 'url' },
    );
  const { WebSocket } = await import('ws');
  const connection = await openSocket(new URL(url), { signal }).catch((error: NodeJS.ErrnoException) => {
    throw unreachable(url, error);
  });
  const socket = new WebSocket(`${url}${TUNNEL_PATH}?version=${TUNNEL_VERSION}`, {
    ...SOCKET_OPTIONS,
    createConnection: () => connection,
    handshakeTimeout: DIAL_MS,
  });
  const hangUp = (): void => socket.terminate();
  signal.addEventListener('abort', hangUp);
  try {
    return await new Promise((resolve, reject) => {
      socket.on('error', (error) => reject(unreachable(url, error)));
      socket.once(
        'unexpected-response',
        (_request, response) => void upgradeError(url, response).then(reject, reject),
      );
      socket.once('upgrade', ({ socket: raw }) =>
        socket.once('open', () => resolve({ socket, bytesRead: () => raw.bytesRead })),
      );
    });
  } catch (error) {
    hangUp();
    throw error;
  } finally {
    signal.removeEventListener('abort', hangUp);
  }
}
