import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/shared/limits.ts';
import { ROOT } from '../support/electron.ts';
import { scratchFolder } from '../support/service.ts';
import { openWindow, type Owner, shows, whenState } from '../window/owner.ts';

/** Hands the composer a file as the system does on a drop or a paste. */
const handOver = (ana: Owner, how: 'drop' | 'paste', name: string, size: number) =>
  ana.message.evaluate(
    (area, given) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(given.size).fill(7)], given.name));
      const init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
      area.dispatchEvent(
        given.how === 'drop' ? new DragEvent('drop', init) : new ClipboardEvent('paste', init),
      );
    },
    { how, name, size },
  );

test('files and data go both ways', async () => {
  const ana = await openWindow();
  const bo = await ana.contact();
  const picture = readFileSync(join(ROOT, 'resources/window.png'));
  const { id } = await bo.send('', {
    parts: [
      { text: 'Here are the files.' },
      { raw: picture.toString('base64'), filename: 'icon.png', mediaType: 'image/png' },
      {
        raw: Buffer.from('城市,人数\n東京,3').toString('base64'),
        filename: 'cities.csv',
        mediaType: 'text/csv',
      },
      { data: { order: { lines: 2 } } },
    ],
  });
  await shows(ana.thread, /東京,3[^]*lines: 2/);
  await expect
    .poll(() =>
      ana.thread
        .getByRole('img', { name: 'icon.png' })
        .evaluate((image: HTMLImageElement) => image.naturalWidth),
    )
    .toBeGreaterThan(0);
  const saved = join(scratchFolder(), 'icon.png');
  await ana.answerFileDialogs(saved);
  await ana.button('Save icon.png').click();
  await shows(ana.toast, 'Saved to');
  expect(readFileSync(saved).equals(picture)).toBe(true);

  await handOver(ana, 'drop', 'huge.bin', LIMITS.attachmentBytes + 2 ** 20);
  await shows(ana.toast, 'The files come to 24 MB, and the limit is 23 MB');
  await handOver(ana, 'drop', 'dropped.bin', 3);
  await handOver(ana, 'paste', 'pasted.bin', 2);
  const [chooser] = await Promise.all([
    ana.page.waitForEvent('filechooser'),
    ana.button('Attach files').click(),
  ]);
  await chooser.setFiles(saved);
  await ana.button('Remove icon.png').waitFor();
  await ana.message.fill('All ');
  await ana.button('Preview the Markdown').click();
  await ana.type('**three**.');
  await shows(ana.page.getByRole('region', { name: 'Preview' }).locator('strong'), 'three');
  await ana.button('Add JSON data').click();
  await ana.type('{"ok": ');
  await shows(ana.pane, 'not JSON yet');
  await ana.field('JSON data').fill('{"ok": true}');
  await ana.button('Send reply').click();

  expect((await whenState(bo, id, 'COMPLETED')).artifacts[0].parts).toMatchObject([
    { text: 'All **three**.' },
    { filename: 'dropped.bin', raw: 'BwcH' },
    { filename: 'pasted.bin', raw: 'Bwc=' },
    { filename: 'icon.png', mediaType: 'image/png', raw: picture.toString('base64') },
    { data: { ok: true } },
  ]);
});

test('typed words outlive a crash and a cancellation, and an IME fires no command', async () => {
  const home = scratchFolder();
  const first = await openWindow({ home });
  const bo = await first.contact();
  const { id } = await bo.send('What do you think?');
  await first.call('savedReplies.save', { name: 'Thanks', text: 'Thank you. ' });
  await first.hasRows(1);
  await first.press('q ControlOrMeta+;');
  await first.dialog.getByRole('option', { name: 'Thanks' }).click();
  await expect.poll(() => first.message.inputValue()).toBe('Thank you. ');
  await first.type('A long thought');

  await first.message.dispatchEvent('keydown', {
    key: 'Enter',
    code: 'Enter',
    ctrlKey: true,
    isComposing: true,
  });
  await first.message.dispatchEvent('keydown', { key: 'Escape', code: 'Escape', isComposing: true });
  await first.type(' 考え');
  const typed = 'Thank you. A long thought 考え';
  await expect.poll(() => first.call('composer.get', { id })).toMatchObject({ kind: 'ask', text: typed });
  first.app.process().kill('SIGKILL');
  await first.close();

  const ana = await openWindow({ home });
  await expect.poll(() => ana.message.inputValue()).toBe(typed);
  expect(await ana.page.getByRole('radio', { name: 'Ask' }).isChecked()).toBe(true);
  await ana.message.click();
  await bo.result('CancelTask', { id });
  await shows(ana.pane, 'bo canceled this task, so what you wrote was not sent');
  await ana.type('!');
  expect(await ana.message.inputValue()).toBe(`${typed}!`);
  await ana.button('Discard').click();
  await ana.message.waitFor({ state: 'detached' });
});
