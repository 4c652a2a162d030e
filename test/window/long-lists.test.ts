import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { openWindow, shows } from './owner.ts';

const topOf = async (locator: Locator) => (await locator.boundingBox())!.y;

test('a long list pages on, keeps still when mail arrives, and a long thread opens at its end', async () => {
  const ana = await openWindow();
  const bo = await ana.contact();
  await bo.send('The oldest', { contextId: 'one' });
  await Promise.all(
    Array.from({ length: 130 }, (_, index) => bo.send(`Task ${index}`, { contextId: 'one' })),
  );
  await ana.button('Inbox, 131').waitFor();

  await expect
    .poll(async () => {
      await ana.press('End');
      return ana.currentRow.innerText();
    })
    .toContain('The oldest');
  expect(await ana.rows.count()).toBeLessThan(30);
  await ana.press('r');
  await ana.type('half');
  await ana.press('Escape k j r');
  await ana.type(' done');
  expect(await ana.message.inputValue()).toBe('half done');

  await ana.press('Escape PageUp PageUp');
  const row = ana.page.locator(`[id="${await ana.currentRow.getAttribute('id')}"]`);
  const [top, position] = [await topOf(row), Number(await row.getAttribute('aria-posinset'))];
  await bo.send('The newest', { contextId: 'one' });
  await expect.poll(() => row.getAttribute('aria-posinset')).toBe(String(position + 1));
  expect(await topOf(row)).toBe(top);

  await ana.press('Home');
  const last = ana.thread.getByRole('article').filter({ hasText: 'The newest' });
  await expect.poll(async () => (await topOf(last)) < (await topOf(ana.message))).toBe(true);
  expect(await ana.thread.getByRole('article').count()).toBeLessThan(30);
  await ana.thread.evaluate((thread) => thread.scrollTo(0, 0));
  await ana.button('Show earlier tasks').click();
  await expect
    .poll(async () => {
      await ana.thread.evaluate((thread) => thread.scrollTo(0, 0));
      return ana.thread.innerText();
    })
    .toContain('The oldest');

  await ana.press('ControlOrMeta+a');
  await shows(ana.page.getByRole('toolbar'), '132 selected');
  await ana.press('#');
  await ana.dialog.getByRole('button', { name: 'Delete' }).click();
  await shows(ana.toast, 'Deleted 132 tasks');
  await ana.hasRows(0);
});
