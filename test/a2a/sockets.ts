// A caller on a bare socket, which can be as slow or as rude as a test needs.
import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { eventually } from '../support/service.ts';
import { bearer, envelope } from './conformance/http.ts';

interface Target {
  address: string;
  key?: string;
}

export function head({ address, key }: Target, headers: object) {
  const { host, pathname } = new URL(address);
  const all = { host, 'content-type': 'application/json', ...bearer(key), ...headers };
  return `POST ${pathname} HTTP/1.1\r\n${Object.entries(all)
    .map(([name, value]) => `${name}: ${value}\r\n`)
    .join('')}\r\n`;
}

export function rpcRequest(target: Target, method: string, params: unknown, headers = {}) {
  const body = JSON.stringify(envelope(method, params));
  return head(target, { 'content-length': Buffer.byteLength(body), ...headers }) + body;
}

/** Connects, and writes `text`. */
export async function dial({ address }: Target, text = '') {
  const { hostname, port } = new URL(address);
  const socket = connect(Number(port), hostname);
  onTestFinished(() => void socket.destroy());
  let received = '';
  socket.setEncoding('latin1').on('data', (chunk) => (received += chunk));
  // A reset is one of the ways in which the server may hang up.
  const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
  await once(socket, 'connect');
  socket.write(text);
  return {
    socket,
    closed,
    received: () => received,
    /** Everything so far, once it holds these words. */
    until: (words: string) =>
      eventually(() => {
        if (!received.includes(words)) throw new Error(`"${words}" is not in: ${received.slice(0, 500)}`);
        return received;
      }),
  };
}

/** Sends a request, takes the first bytes of its answer, and reads no more. */
export async function dialAndStall(target: Target, text: string) {
  const caller = await dial(target, text);
  await new Promise((resolve) => caller.socket.once('data', () => resolve(caller.socket.pause())));
  return caller;
}
