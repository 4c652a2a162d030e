import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/service.ts';
import { openWindow, shows } from '../window/owner.ts';

test('an inbox is exported and backed up in Settings, and restored on another first run', async () => {
  const folder = scratchFolder();
  const old = await openWindow();
  await (await old.contact()).send('Bring me along');
  await old.hasRows(1);

  await old.answerFileDialogs(join(folder, 'thread.md'));
  await old.button('More actions').click();
  await old.page.getByRole('menuitem', { name: /Export the thread/ }).click();
  await shows(old.toast, 'thread.md');
  expect(readFileSync(join(folder, 'thread.md'), 'utf8')).toContain('Bring me along');

  await old.openSettings('Backup');
  await old.answerFileDialogs(join(folder, 'all.jsonl'));
  await old.button('Export…').click();
  await shows(old.toast, 'Exported 1 task');

  const backup = join(folder, 'inbox.backup');
  await old.answerFileDialogs(backup);
  await old.field('Passphrase').fill('correct horse battery');
  await old.field('The same again').fill('correct horse');
  await old.button('Back up…').click();
  await shows(old.page.getByRole('alert'), 'differ');
  await old.field('The same again').fill('correct horse battery');
  await old.button('Back up…').click();
  await shows(old.toast, 'Backed up');
  await old.close();

  const ana = await openWindow({ env: {} });
  await ana.answerFileDialogs(backup);
  await ana.button('Restore from a backup…').click();
  await ana.field('Passphrase').fill('wrong');
  await ana.button('Restore').click();
  await shows(ana.page.getByRole('alert'), /passphrase/i);
  await ana.field('Passphrase').fill('correct horse battery');
  await ana.button('Restore').click();
  await ana.thread.getByText('Bring me along').waitFor();

  await ana.button('Resume').click();
  await expect
    .poll(() => ana.call('settings.get', {}))
    .toMatchObject({ handle: 'ana', webhooksPaused: false, respondersPaused: false });
});
