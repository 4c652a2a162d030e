import { expect, test } from 'vitest';
import { LIMITS } from '../../src/shared/limits.ts';
import { startReceiver } from '../support/receiver.ts';
import { scratchFolder } from '../support/service.ts';
import { openWindow, shows } from './owner.ts';

const base64 = (text: string) => Buffer.from(text).toString('base64');

test('whatever a sender writes stays inert, and the window loads nothing', async () => {
  const ana = await openWindow();
  const receiver = await startReceiver();
  const requested: string[] = [];
  ana.page.on('request', (request) => requested.push(request.url()));
  await ana.app.evaluate(({ shell, dialog }, folder) => {
    const seen = Object.assign(globalThis, { opened: [], offered: [] });
    shell.openExternal = async (url) => void seen.opened.push(url);
    dialog.showSaveDialog = async (...args: any[]) => {
      seen.offered.push(args.at(-1).defaultPath);
      return { canceled: true, filePath: folder };
    };
  }, scratchFolder());
  const seenInMain = (what: string) => ana.app.evaluate((_, name) => globalThis[name], what);

  const svg = `<svg xmlns="http://www.w3.org/2000/svg" onload="document.title='ran'"><image href="${receiver.url}"/></svg>`;
  const bo = await ana.contact('<b>bo</b>');
  const { id } = await bo.send('', {
    parts: [
      {
        text: [
          `<img src="${receiver.url}" onerror="document.title='ran'"><script>document.title='ran'</script>`,
          `![pixel](${receiver.url}) [run me](javascript:document.title='ran') [a file](file:///notes.txt)`,
          '[the notes](https://notes.example@elsewhere.example/page)',
        ].join('\n\n'),
      },
      { raw: base64(svg), filename: 'drawing.svg', mediaType: 'image/svg+xml' },
      { raw: base64(svg), filename: 'disguised.png', mediaType: 'image/png' },
      {
        raw: base64('<script>document.title="ran"</script>'),
        filename: '../../page.html',
        mediaType: 'text/html',
      },
      { url: receiver.url, filename: 'remote.png', mediaType: 'image/png' },
    ],
  });
  await ana.call('requests.approve', { ids: [id] });

  await shows(ana.rows, '<b>bo</b>');
  await shows(ana.thread, /<img src=[^]*<svg xmlns[^]*not a picture[^]*<script>[^]*Link, not fetched/);
  expect(await ana.thread.locator('img, script, iframe, image, a[href]').count()).toBe(0);
  await ana.button('Save ../../page.html').click();
  await expect
    .poll(() => seenInMain('offered'))
    .toEqual([expect.stringMatching(/^(?!.*\.\.[\\/]).*page\.html$/)]);

  await ana.thread.getByRole('link', { name: 'remote.png' }).click();
  await shows(ana.dialog.locator('strong'), receiver.host);
  await ana.button('Cancel').click();
  expect(await seenInMain('opened')).toEqual([]);

  await bo.send(
    'Links\n\n<marquee>Do</marquee> [run me](ftp://elsewhere.example/) or read [the notes](https://elsewhere.example/page) ![pixel](https://elsewhere.example/p.png)',
  );
  await ana.rows.filter({ hasText: 'Links' }).click();
  await shows(ana.thread, /<marquee>Do<.*Image: pixel \(not loaded\)/);
  expect(await ana.thread.getByRole('link', { name: 'run me' }).count()).toBe(0);
  await ana.thread.getByRole('link', { name: 'the notes' }).click();
  await shows(ana.dialog.locator('strong'), /^elsewhere\.example$/);
  await ana.button('Open').click();
  await expect.poll(() => seenInMain('opened')).toEqual(['https://elsewhere.example/page']);

  expect(await ana.page.title()).toBe('Intray');
  expect(requested.filter((url) => !/^(intray|data):/.test(url))).toEqual([]);
  expect(receiver.connections()).toBe(0);
});

test('text that is built to be slow to lay out is shown whole, and right-to-left text runs that way', async () => {
  const ana = await openWindow();
  const bo = await ana.contact();
  for (const [index, unit] of ['- ', '> ', '*a_ ', ']', '- a\n'].entries()) {
    await bo.send(
      `Case ${index}\n\n${unit.repeat((LIMITS.textCharacters - 40) / unit.length)} the end ${index}`,
    );
    await ana.rows.filter({ hasText: `Case ${index}` }).click();
    await shows(ana.thread, `the end ${index}`);
  }
  await bo.send('Mixed\n\nשלום, מה שלומך?');
  await ana.rows.filter({ hasText: 'Mixed' }).click();
  expect(await ana.thread.getByText('שלום').evaluate((element) => getComputedStyle(element).direction)).toBe(
    'rtl',
  );
});
