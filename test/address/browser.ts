import axe from 'axe-core';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from '../support/chromium.ts';

/** One Chromium for a file's tests. */
export function shareChromium() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  /** A new visitor. A script error or a breach of the content policy fails the test. */
  return async function visit(url: string, options: Parameters<Browser['newContext']>[0] = {}) {
    const context = await browser.newContext(options);
    const page = await context.newPage();
    const faults: string[] = [];
    const requests: { url: string; headers: Record<string, string> }[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on('request', (request) => requests.push({ url: request.url(), headers: request.headers() }));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    return { page, requests, response: (await page.goto(url))! };
  };
}

export async function expectAccessible(page: Page) {
  if (!(await page.evaluate(() => 'axe' in globalThis))) await page.evaluate(axe.source);
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    // Only colours differ in the dark.
    const only = colorScheme === 'dark' && { runOnly: ['color-contrast', 'link-in-text-block'] };
    const { violations }: axe.AxeResults = await page.evaluate(
      (options) => globalThis['axe'].run(options).then(({ violations }) => ({ violations })),
      { preload: false, resultTypes: ['violations'], ...only },
    );
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}
