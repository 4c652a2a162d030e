// A paired browser, behind a proxy whose connection a test can spoil.
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator, Page } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { GLANCE_MS } from '../../src/renderer/core/gestures.ts';

export const PHONE = {
  viewport: { width: 390, height: 844 },
  isMobile: true,
  hasTouch: true,
  reducedMotion: 'reduce',
} as const;
export const DESK = { viewport: { width: 1280, height: 800 }, reducedMotion: 'reduce' } as const;

/** Taps at a person's pace, because the page drops a quicker tap nearby as half of a double tap. */
export async function tap(control: Locator) {
  await sleep(GLANCE_MS);
  await control.tap();
}

export async function startNetwork(base: string) {
  let isDown = false;
  let losesAnswerTo: string | undefined;
  const server = createServer((request, response) => {
    if (isDown) return void response.writeHead(502).end();
    const { origin, ...headers } = request.headers;
    const options = {
      method: request.method,
      headers: { ...headers, host: new URL(base).host, ...(origin && { origin: base }) },
    };
    const onward = forward(base + request.url, { ...options, agent: false }, (answer) => {
      if (request.url === `/rpc/${losesAnswerTo}`) return cut();
      answer
        .on('error', () => response.destroy())
        .pipe(response.writeHead(answer.statusCode, answer.headers));
    }).on('error', () => response.destroy());
    response.on('close', () => onward.destroy());
    request.pipe(onward);
  });
  function cut() {
    [isDown, losesAnswerTo] = [true, undefined];
    server.closeAllConnections();
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return {
    base: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut,
    mend: () => void (isDown = false),
    /** The service carries out the next such call, and the connection drops before its answer. */
    cutDuring: (procedure: string) => void (losesAnswerTo = procedure),
  };
}

/** The page as its owner meets it: by roles and names. */
export function partsOf(page: Page) {
  const rows = page.getByRole('listbox', { name: 'Tasks' }).getByRole('option');
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
  return {
    page,
    rows,
    button,
    row: (text: string) => rows.filter({ hasText: text }),
    thread: page.getByRole('region', { name: 'Thread' }),
    message: page.getByRole('textbox', { name: 'Message' }),
    dialog: page.getByRole('dialog'),
    toast: page.getByRole('status', { name: 'Latest action' }),
    notice: page.getByRole('status', { name: 'Connection' }),
    heading: page.getByRole('heading', { level: 1 }),
    whenLoaded: () => page.locator('main[aria-busy=false]').waitFor(),
  };
}
