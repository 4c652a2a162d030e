import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { openWindow, shows } from '../window/owner.ts';

test('a new owner picks a handle, answers a test task, and invites a contact whose example works', async () => {
  const ana = await openWindow({ env: {} });
  const main = ana.page.getByRole('main');
  await shows(main, 'Welcome to Intray');

  await ana.field('Handle').fill('not a handle!');
  await ana.press('Enter');
  await shows(main.getByRole('alert'), 'letters');
  await ana.field('Handle').fill(' @Ana ');
  await ana.press('Enter');
  await shows(main, '/a2a/ana/main/');

  await ana.button('Send a test task').click();
  await shows(ana.thread, 'Your first task');
  await ana.press('r');
  await ana.type('It works.');
  await ana.press('ControlOrMeta+Enter');
  await shows(main, 'Nothing is waiting for you');

  await ana.button('Invite a contact').click();
  await ana.type('Bo');
  await ana.press('Enter');
  await ana.page.getByRole('tab', { name: 'JavaScript' }).click();
  await ana.button('Copy example').click();
  await shows(ana.toast, 'Example copied');
  await promisify(execFile)(process.execPath, ['--input-type=module', '-e', await ana.clipboard()]);
  await ana.dialog.getByRole('button', { name: 'Done' }).click();
  await shows(ana.rows, /Bo[^]*Are you free on Thursday/);

  await ana.press('g e');
  await shows(ana.thread, /You\s+replied[^]*It works\./);
});

test("the README's first request takes the place of the guide, and A answers it", async () => {
  const ana = await openWindow({ env: {} });
  await shows(ana.page.getByRole('main'), 'Welcome to Intray');
  const asked = runCli(ana.home, ['request', '--text', 'Deploy to production?']);
  await ana.button(/^Approve/).waitFor();
  await ana.press('a');
  await shows(ana.toast, 'Approved');
  expect(await asked).toMatchObject({ code: 0, stdout: 'accepted\n' });
});
