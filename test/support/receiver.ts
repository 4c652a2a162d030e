import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';

export interface Received {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  /** The exact body, for checking signatures. */
  body: string;
  json: any;
}

/** A status, `'hang'` for no answer, or a function that answers as it likes. */
type Answer = number | 'hang' | ((response: ServerResponse, request: Received) => unknown);

/**
 * A webhook receiver on loopback, closed when the test ends. Admit it first:
 * `await ana.call('webhooks.allow', { host: receiver.host })`.
 */
export async function startReceiver(firstAnswer: Answer = 200, { keep = false } = {}) {
  let answer = firstAnswer;
  let connections = 0;
  const requests: Received[] = [];
  const server = createServer((incoming, response) => {
    text(incoming).then(
      (body) => {
        const { method = '', url: path = '', headers } = incoming;
        const request = {
          method,
          path,
          headers,
          body,
          json: /^[{[]/.test(body) ? JSON.parse(body) : undefined,
        };
        requests.push(request);
        if (typeof answer === 'function') answer(response, request);
        else if (answer !== 'hang') response.writeHead(answer).end();
      },
      // The sender went away half way through.
      () => response.destroy(),
    );
  }).on('connection', () => (connections += 1));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  async function close() {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  }
  if (!keep) onTestFinished(close);

  return {
    port,
    host: `127.0.0.1:${port}`,
    url: `http://127.0.0.1:${port}/hook`,
    requests,
    connections: () => connections,
    answerWith: (next: Answer) => void (answer = next),
    /** Waits for the `count`th request, and returns it. */
    received: (count = 1) =>
      vi.waitUntil(() => requests[count - 1], { timeout: 30_000, interval: 10 }) as Promise<Received>,
    close,
  };
}
