// Draws docs/images from the real app and a sample inbox: `npm run screenshots`.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { launchApp, openDesk, ROOT } from '../test/support/electron.ts';
import { createClient } from '../src/cli/client.ts';
import { writeSampleInbox } from '../test/window/sample-inbox.ts';

const IMAGES = join(ROOT, 'docs/images');
const AFTERNOON = 15;

// In this zone it is now mid-afternoon, so the mail has the times of a working day.
const hoursAhead = ((AFTERNOON - new Date().getUTCHours() + 35) % 24) - 11;
const TZ = `Etc/GMT${hoursAhead > 0 ? '-' : '+'}${Math.abs(hoursAhead)}`;

const desk = await openDesk();
process.on('exit', desk.close);
await writeSampleInbox(desk.env.INTRAY_HOME!);
const app = await launchApp({
  desk,
  env: { TZ },
  args: ['--force-device-scale-factor=2', '--disable-lcd-text'],
});
const { page } = app;
await app.resize(1200, 720);
await page.getByRole('region', { name: 'Draft' }).waitFor();
mkdirSync(IMAGES, { recursive: true });

async function shoot(
  name: string,
  colorScheme: 'light' | 'dark',
  keys: string[],
  text: string,
): Promise<void> {
  await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
  for (const key of keys) await page.keyboard.press(key);
  await page.getByText(text).first().waitFor();
  await page.evaluate(() => document.fonts.ready);
  await page.screenshot({ path: join(IMAGES, `${name}.png`) });
}

await shoot('inbox-light', 'light', [], 'Tag 4.2');
await shoot('inbox-dark', 'dark', [], 'Tag 4.2');

const { address, key: secret } = await createClient(app.home).call('keys.create', { name: 'Shop agent' });
const data = {
  actionRequests: [{ name: 'refund', args: { order: 'A-1042', amount: 120, notify: true } }],
  reviewConfigs: [{ actionName: 'refund', allowedDecisions: ['approve', 'edit', 'reject'] }],
};
await fetch(`${address}message:send`, {
  method: 'POST',
  headers: { 'content-type': 'application/json', authorization: `Bearer ${secret}` },
  body: JSON.stringify({ message: { role: 'ROLE_USER', parts: [{ data }] } }),
});
await page.getByText('Approve refund?').click();
await page.getByRole('region', { name: 'Decision', exact: true }).waitFor();
await page.keyboard.press('Shift+E');
await page.getByLabel('amount').fill('80');
await shoot('decision-light', 'light', [], 'Discard changes');
await shoot('decision-dark', 'dark', [], 'Discard changes');

for (const key of ['Escape', 'g', 'r']) await page.keyboard.press(key);
await page.getByText('12 identical').waitFor();
await shoot('requests', 'light', ['j'], 'held from your local agents');
await shoot('contacts', 'light', ['g', 'c'], 'History');
await app.close();
process.exit();
