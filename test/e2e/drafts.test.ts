import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { openWindow, shows, whenState } from '../window/owner.ts';

test('an MCP host, set up from Settings, drafts; the owner edits and sends', async () => {
  const ana = await openWindow();
  const bo = await ana.contact();
  const { id } = await bo.send('When can we meet?');

  await ana.openSettings('Local agents');
  await ana.button('Copy config').click();
  await shows(ana.toast, 'Config copied');
  const host = new Client({ name: 'assistant', version: '1.0.0' });
  await host.connect(new StdioClientTransport(JSON.parse(await ana.clipboard()).mcpServers.intray));
  onTestFinished(() => host.close());
  await host.callTool({ name: 'get_task', arguments: { id } });
  await host.callTool({ name: 'save_draft', arguments: { id, text: 'Thursday suits me' } });

  await ana.press('g d');
  await shows(ana.page.getByRole('region', { name: 'Draft' }), /by assistant[^]*Thursday suits me/);
  await ana.button('Edit').click();
  await ana.type(', after two.');
  await ana.press('ControlOrMeta+Enter');

  expect((await whenState(bo, id, 'COMPLETED')).artifacts[0].parts).toEqual([
    { text: 'Thursday suits me, after two.' },
  ]);
  await ana.press('g e');
  await shows(ana.thread, /assistant\s+replied · approved by you/);
});

test('a responder is tested and attached in the window, and its draft is redone and discarded', async () => {
  const ana = await openWindow();
  const bo = await ana.contact();
  const program = `let task = ''; process.stdin.on('data', (chunk) => (task += chunk)).on('end', () => console.log(task.includes('shorter') && task.includes('Gladly') ? 'Yes.' : 'Yes, by all means.'))`;

  await ana.press('g n');
  await ana.page.getByRole('tab', { name: 'Responder' }).click();
  await ana.field('Kind').selectOption('command');
  await ana.field('Program').fill('no-such-program');
  await ana.button('Test').click();
  await shows(ana.page.getByRole('alert'), 'no-such-program');
  await ana.field('Program').fill(process.execPath);
  await ana.field('Arguments').fill(`-e\n${program}`);
  await ana.button('Attach responder').click();
  await shows(ana.toast, 'Responder saved');

  const { id } = await bo.send('May I?', {}, { returnImmediately: true });
  await ana.press('g i');
  const draft = ana.page.getByRole('region', { name: 'Draft' });
  await shows(draft, 'Yes, by all means.');
  await ana.button('Edit').click();
  await ana.type(' Gladly.');
  await ana.button('Redo…').click();
  await ana.type('shorter');
  await ana.press('ControlOrMeta+Enter');
  await shows(draft, /^Yes\.$/m);
  await ana.button('Discard').click();
  await shows(ana.thread, 'Have the responder draft a reply');
  await whenState(bo, id, 'SUBMITTED');
});
