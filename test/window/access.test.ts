import axe from 'axe-core';
import { expect, test } from 'vitest';
import { SETTINGS_SECTIONS } from '../../src/renderer/features/settings/sections.ts';
import { scratchFolder } from '../support/service.ts';
import { openWindow, type Owner, shows } from './owner.ts';
import { writeSampleInbox } from './sample-inbox.ts';

async function openSampleWindow() {
  const home = scratchFolder();
  await writeSampleInbox(home);
  const ana = await openWindow({ home });
  await ana.page.emulateMedia({ reducedMotion: 'reduce' });
  return ana;
}

/** Goes through every view and kind of dialog, and stops at each once it shows its content. */
async function visitAll(ana: Owner, stop: (name: string) => Promise<void>) {
  const main = ana.page.getByRole('main');
  async function visit(name: string, keys: string, text: string, where = main) {
    if (keys) await ana.press(keys);
    await shows(where, text);
    await stop(name);
  }
  async function visitDialog(name: string, keys: string, text: string) {
    await visit(name, keys, text, ana.dialog);
    await ana.press('Escape');
    await ana.dialog.waitFor({ state: 'detached' });
  }

  await visit('inbox', '', 'Three expenses');
  await visit('draft', 'Enter', 'Tag 4.2');
  await visit('file', 'j j', 'Catering');
  await visit('data', 'j r', 'refundable');
  await visitDialog('snooze', 'Escape h', 'Tomorrow');
  await visitDialog('wire', 'v', 'TASK_STATE');
  await visitDialog('palette', 'ControlOrMeta+k', 'Archive');
  await visitDialog('help', 'Shift+?', 'Next task');
  await visitDialog('compose', 'c', 'New task');
  await visit('requests', 'g r', '12 identical');
  await visit('flagged', 'j Enter', 'held from your local agents');
  await visit('selection', 'Escape x', '1 selected');
  await visit('done', 'g e', 'Promote the canary');
  await visit('empty', 'g s', 'You have sent no tasks');
  await ana.press('/');
  await ana.type('invoice');
  await visit('search', '', 'hosting invoice');
  await visit('contacts', 'Escape g c', 'History');
  await visit('agents', 'g n', 'Who may write');
  for (const [tab, text] of [
    ['Card', 'supportedInterfaces'],
    ['Responder', 'Attach responder'],
  ]) {
    await ana.page.getByRole('tab', { name: tab }).click();
    await visit(tab, '', text);
  }
  await visit('deliveries', 'g l', '1 attempt');
  await visit('refusals', 'g f', 'revoked');
  await visit('activity', 'g t', 'Tasks a day');
  for (const { label } of Object.values(SETTINGS_SECTIONS)) {
    await ana.openSettings(label);
    await stop(label);
  }
  await ana.press('ControlOrMeta+k');
  await ana.type('getting started');
  await visit('guide', 'Enter', 'Welcome');
  await ana.button('Invite a contact').click();
  await visit('invite', '', 'Key expires', ana.dialog);
  await visitDialog('invitation', 'Z Enter', 'Copy invitation');
}

test('axe finds nothing on any view, in light or dark', { timeout: 240_000 }, async () => {
  const ana = await openSampleWindow();
  await ana.page.evaluate(axe.source);
  const found: string[] = [];
  await visitAll(ana, async (name) => {
    for (const colorScheme of ['light', 'dark'] as const) {
      await ana.page.emulateMedia({ colorScheme });
      // Only colours differ between the themes.
      const options = {
        resultTypes: ['violations'],
        ...(colorScheme === 'dark' && { runOnly: ['color-contrast'] }),
      };
      const { violations }: axe.AxeResults = await ana.page.evaluate(
        (given) => globalThis['axe'].run(given),
        options,
      );
      for (const { id, nodes } of violations)
        found.push(`${name}, ${colorScheme}: ${id} at ${nodes[0].html.slice(0, 150)}`);
    }
  });
  expect(found).toEqual([]);
});

test('at 900×600 and 200% zoom, no view runs off the side', async () => {
  const ana = await openSampleWindow();
  await ana.resize(900, 600);
  await ana.app.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].webContents.setZoomFactor(2),
  );
  await expect.poll(() => ana.page.evaluate(() => innerWidth)).toBe(450);
  const found: string[] = [];
  await visitAll(ana, async (name) => {
    const cutOff = await ana.page.evaluate(() =>
      [...document.querySelectorAll('button, input, select, textarea, h1, h2, p')]
        // Tables and the strip of sections scroll sideways by themselves.
        .filter(
          (element) =>
            element.getBoundingClientRect().right > innerWidth + 1 && !element.closest('table, main nav'),
        )
        .map((element) => element.outerHTML.slice(0, 150)),
    );
    found.push(...cutOff.map((html) => `${name}: ${html}`));
  });
  expect(found).toEqual([]);
});
