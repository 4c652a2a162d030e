import { expect, test } from 'vitest';
import { scratchFolder } from '../support/service.ts';
import { openWindow, type Owner, shows, whenState } from '../window/owner.ts';

const holds = (ana: Owner, text: string) => expect.poll(() => ana.message.inputValue()).toBe(text);

async function attach(ana: Owner, name: string, text: string) {
  await ana.pane
    .locator('input[type=file]')
    .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
  await ana.button(`Remove ${name}`).waitFor();
}

test('an edited draft is sent as it is shown, after a restart and after the draft itself is gone', async () => {
  const home = scratchFolder();
  const first = await openWindow({ home });
  const bo = await first.contact();
  const { id } = await bo.send('When can we meet?');
  const theirs = await first.page.evaluate(async () => {
    const piece = { upload: crypto.randomUUID(), bytes: new TextEncoder().encode('a'), isLast: true };
    return JSON.parse((await (window as any).intray.call('desktop.upload', piece)).json);
  });
  await first.call('drafts.save', {
    id,
    text: 'Thursday',
    files: [{ name: 'theirs.txt', ...theirs }],
    links: ['https://a.example/map'],
  });
  await attach(first, 'mine.txt', 'b');
  await first.button('Edit').click();
  await first.button('Stop editing the draft').click();
  await holds(first, '');
  await first.button('Edit').click();
  await first.type(' at two');
  await first.button('Stop editing the draft').click();
  await first.button('Edit').click();
  await holds(first, 'Thursday at two');
  await first.button('Add JSON data').click();
  await first.type('{"room": ');
  await shows(first.pane, 'not JSON yet');
  await first.field('JSON data').fill('{"room": 4}');
  await first.button('Add JSON data').click();
  await first.press('Escape c');
  await first.type('half.example/a2a');
  await bo.send('Or Friday?', { taskId: id });
  await first.call('drafts.discard', { id });
  await bo.send('A later task');
  await first.close();

  const ana = await openWindow({ home });
  await ana.rows.filter({ hasText: 'Not sent' }).click();
  await holds(ana, 'Thursday at two');
  await ana.press('ControlOrMeta+Enter');
  await shows(ana.toast, 'Replied');
  await ana.press('z');
  await holds(ana, 'Thursday at two');
  await ana.button('Send reply').click();
  await shows(ana.toast, 'Replied');
  await ana.press('c');
  expect(await ana.field('To').inputValue()).toBe('half.example/a2a');
  expect((await whenState(bo, id, 'COMPLETED')).artifacts[0].parts).toMatchObject([
    { text: 'Thursday at two' },
    { filename: 'theirs.txt', raw: 'YQ==' },
    { filename: 'mine.txt', raw: 'Yg==' },
    { url: 'https://a.example/map' },
    { data: { room: 4 } },
  ]);
  expect(await ana.call('composer.get', { id })).toBeNull();
});

test('the field, its focus and its words stay, whatever happens to the task', async () => {
  const ana = await openWindow();
  const bo = await ana.contact('bo', { screened: true });
  async function openNew(text: string, message = {}) {
    const { id } = await bo.send(text, message);
    await ana.call('requests.approve', { ids: [id] });
    await ana.rows.filter({ hasText: text }).click();
    await shows(ana.thread, text);
    return id;
  }

  const canceled = await openNew('To be canceled');
  await ana.press('r');
  await bo.result('CancelTask', { id: canceled });
  await shows(ana.pane, 'bo canceled this task');
  await ana.press('d Backspace');
  await ana.type('Ok, indeed');
  await holds(ana, 'Ok, indeed');

  const followed = await openNew('To be followed up');
  await ana.press('q');
  await ana.type('Which');
  await ana.press('Escape r');
  expect(await ana.page.getByRole('radio', { name: 'Ask' }).isChecked()).toBe(true);
  await bo.send('One more thing', { taskId: followed });
  await ana.button('Approve').waitFor();
  await ana.type(' day');
  await ana.call('tasks.delete', { ids: [followed] });
  await shows(ana.pane, 'This task was deleted');
  await ana.type('?');
  await holds(ana, 'Which day?');

  await openNew('First of two', { contextId: 'two' });
  const second = await openNew('Second of two', { contextId: 'two' });
  await ana.page.getByText('Close the whole thread').click();
  await ana.type('De');
  await ana.button('Preview the Markdown').click();
  await ana.page.getByRole('region', { name: 'Preview' }).click();
  await ana.type('ad');
  await holds(ana, 'Dead');

  const { undo } = await ana.call('tasks.answer', {
    id: second,
    kind: 'reply',
    text: 'Earlier',
    undoable: true,
  });
  await ana.call('undo.apply', { token: undo });
  await holds(ana, 'Earlier\n\nDead');
});
