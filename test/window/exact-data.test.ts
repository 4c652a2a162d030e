import { expect, test } from 'vitest';
import { readJson } from '../../src/shared/json.ts';
import { EXACT } from '../a2a/conformance/exact-content.ts';
import { http } from '../a2a/conformance/http.ts';
import { openWindow, shows } from './owner.ts';

test('data is shown and sent with all its digits and keys', async () => {
  const ana = await openWindow();
  const { send, address, key } = await ana.contact();
  const { id } = await send('', { parts: [{ text: 'Is this order right?' }, { data: readJson(EXACT) }] });
  await ana.rows.first().click();
  await shows(ana.thread, /1234567890123456789[^]*1e999[^]*1\.50[^]*__proto__[^]*1\.0/);
  // A second message makes the window read the thread again, and merge it with what it has.
  await send('Well?', { taskId: id });
  await shows(ana.thread, /__proto__[^]*1\.0[^]*Well\?/);

  await ana.message.click();
  await ana.button('Add JSON data').click();
  await ana.field('JSON data').fill(`[${EXACT}]`);
  await ana.button('Send reply').click();
  await expect
    .poll(async () => (await http(`${address}tasks/${id}`, { key })).text, { timeout: 30_000 })
    .toContain(`"data":[${EXACT}]`);
});
