import type { Locator } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { launchApp, type LaunchOptions, type RunningApp } from '../support/electron.ts';
import { callerAt } from '../support/service.ts';

/** Waits until the text is there. */
export const shows = (locator: Locator, text: string | RegExp) =>
  expect.poll(async () => (await locator.allInnerTexts()).join('\n')).toMatch(text);

/** The window as its owner meets it: by roles, names and keys. */
export function asOwner(app: RunningApp) {
  const { page, call } = app;
  const problems: string[] = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => void (message.type() === 'error' && problems.push(message.text())));
  const rows = page.getByRole('listbox', { name: 'Tasks' }).getByRole('option');

  return {
    ...app,
    problems,
    rows,
    currentRow: page.getByRole('option', { selected: true }).and(rows),
    thread: page.getByRole('region', { name: 'Thread' }),
    pane: page.getByRole('region', { name: 'Reading pane' }),
    message: page.getByRole('textbox', { name: 'Message' }),
    dialog: page.getByRole('dialog'),
    toast: page.getByRole('status', { name: 'Latest action' }),
    button: (name: string | RegExp) => page.getByRole('button', { name, exact: true }),
    field: (label: string) => page.getByLabel(label, { exact: true }),
    /** Presses each key in turn, as fast as they go. */
    async press(keys: string) {
      for (const key of keys.split(' ')) await page.keyboard.press(key);
    },
    type: (text: string) => page.keyboard.type(text),
    hasRows: (count: number) => expect.poll(() => rows.count()).toBe(count),
    clipboard: () => app.app.evaluate(({ clipboard }) => clipboard.readText()),
    async openSettings(section: string) {
      await page.keyboard.press('ControlOrMeta+,');
      await page
        .getByRole('navigation', { name: 'Sections of settings' })
        .getByRole('button', { name: section })
        .click();
    },
    async contact(name = 'bo', terms = {}) {
      const { address, key } = await call('keys.create', {
        name,
        sendsPerMinute: 0,
        readsPerMinute: 0,
        ...terms,
      });
      return callerAt(address, key);
    },
    async stranger() {
      const { address } = await call('agents.set', { agent: 'main', policy: 'open' });
      await call('contacts.set', { id: '@a2a_anonymous', sendsPerMinute: 0, readsPerMinute: 0 });
      return callerAt(address);
    },
  };
}

export type Owner = ReturnType<typeof asOwner>;

export const whenLoaded = ({ page }: RunningApp) => page.locator('main[aria-busy=false] h1').waitFor();

/** The real app, as `ana`. It closes when the test ends, which fails if the page logged any error. */
export async function openWindow(options: LaunchOptions = {}): Promise<Owner> {
  const owner = asOwner(await launchApp({ env: { INTRAY_HANDLE: 'ana' }, ...options }));
  onTestFinished(async () => {
    await owner.close();
    expect(owner.problems).toEqual([]);
  });
  await whenLoaded(owner);
  return owner;
}

type Caller = ReturnType<typeof callerAt>;

/** Waits until the caller sees the task in this state, and returns it. */
export async function whenState(caller: Caller, id: string, state: string) {
  await expect
    .poll(async () => (await caller.get(id)).status.state, { interval: 100 })
    .toBe(`TASK_STATE_${state}`);
  return caller.get(id);
}
