// Slips of the hand, and tasks that change under the owner. One window serves every case.
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { launchApp } from '../support/electron.ts';
import { asOwner, type Owner, shows, whenLoaded } from '../window/owner.ts';

let ana: Owner;
let bo: Awaited<ReturnType<Owner['contact']>>;

beforeAll(async () => {
  ana = asOwner(await launchApp({ env: { INTRAY_HANDLE: 'ana' } }));
  await whenLoaded(ana);
  await ana.call('settings.set', { handleChosen: true });
  bo = await ana.contact();
});

afterAll(async () => {
  await ana.close();
  expect(ana.problems).toEqual([]);
});

beforeEach(async () => {
  await ana.press('Escape Escape g e');
  const ids = (await ana.call('tasks.list', { folder: 'all' })).items.map(({ id }) => id);
  if (ids.length > 0) await ana.call('tasks.delete', { ids });
});

/** Fills the Inbox, in this order from the top, and selects the first. */
async function waiting(...subjects: string[]) {
  const ids: string[] = [];
  for (const subject of subjects.toReversed()) ids.unshift((await bo.send(subject)).id);
  await ana.press('g i');
  await ana.page.locator(`#row-${ids[0]}`).waitFor();
  await ana.hasRows(subjects.length);
  await ana.press('Home');
  await shows(ana.thread, subjects[0]);
  return ids;
}

/** The subjects of the tasks that the owner has answered, in any way. */
async function decided() {
  const { items } = await ana.call('tasks.list', { folder: 'all' });
  return items
    .filter(({ sending, state }) => sending || !['submitted', 'canceled'].includes(state))
    .map(({ subject }) => subject);
}

test('words meant for a task that was canceled decide nothing, until Esc', async () => {
  const [first] = await waiting('One', 'Two', 'Three');
  await ana.press('r');
  await bo.result('CancelTask', { id: first });
  await shows(ana.pane, 'Canceled');
  await ana.type('Ok, indeed jd je');
  expect(await decided()).toEqual([]);
  await ana.press('Escape j r');
  await ana.press('Escape e');
  await expect.poll(decided).toEqual(['Two']);
});

test('words after an R that came too late, or after no R at all, decide nothing', async () => {
  const [first] = await waiting('One', 'Two', 'Three');
  await bo.result('CancelTask', { id: first });
  await shows(ana.pane, 'Canceled');
  await ana.type('rjd je');
  await ana.press('Escape j');
  await ana.type('Indeed');
  await shows(ana.toast, 'Press Esc');
  expect(await decided()).toEqual([]);
});

test('a screened contact’s follow-up in mid-sentence approves and declines nothing', async () => {
  await waiting('One');
  const cy = await ana.contact('cy');
  await ana.call('contacts.set', { id: 'cy', trust: 'screened' });
  const { id } = await cy.send('May I?');
  await ana.call('requests.approve', { ids: [id] });
  await ana.page.locator(`#row-${id}`).click();
  await ana.press('r');
  await ana.type('Yes, ');
  await cy.send('And this?', { taskId: id });
  await shows(ana.thread, 'And this?');
  await ana.type('add a deed');
  expect(await decided()).toEqual([]);
  expect(await ana.call('tasks.get', { id })).toMatchObject({ bucket: 'requests' });
});

test('G waits for its second key', async () => {
  await waiting('One');
  await ana.press('g');
  // The pause is the input under test.
  await ana.page.waitForTimeout(1200);
  await ana.press('e');
  await shows(ana.page.getByRole('heading', { level: 1 }), 'Done');
  expect(await decided()).toEqual([]);
});

test('a double click, a doubled send and a held Enter each do one thing', async () => {
  await waiting('One', 'Two', 'Three', 'Four', 'Five');
  await ana.button('Archive').dblclick({ delay: 60 });
  await ana.press('j r');
  await ana.type('Half wr');
  await ana.press('Escape k r');
  await ana.type('Yes');
  await ana.press('ControlOrMeta+Enter ControlOrMeta+Enter');
  await expect.poll(() => ana.message.inputValue()).toBe('Half wr');

  await ana.press('ControlOrMeta+k');
  await ana.type('delete');
  for (let repeat = 0; repeat < 5; repeat++) await ana.page.keyboard.down('Enter');
  await ana.page.keyboard.up('Enter');
  await shows(ana.dialog, 'Delete this task?');
  await ana.press('Escape');
  expect((await decided()).toSorted()).toEqual(['One', 'Two']);
  await ana.hasRows(3);
});

test('a follow-up holds a reply, and a cancel corrects the toast', async () => {
  const [first, second] = await waiting('One', 'Two', 'Three');
  await ana.press('r');
  await ana.type('Thursday it is');
  await ana.press('ControlOrMeta+Enter');
  await shows(ana.toast, 'Replied');
  await bo.send('Stop, make it Friday', { taskId: first });
  await shows(ana.toast, 'bo wrote again, so your reply was not sent');
  await shows(ana.currentRow, 'Two');

  await ana.press('d');
  await shows(ana.toast, 'Declined');
  await bo.result('CancelTask', { id: second });
  await shows(ana.toast, 'bo canceled the task, so your decline was not sent');
  await ana.rows.filter({ hasText: 'One' }).click();
  await shows(ana.thread, 'Your reply was not sent, because the sender wrote again');
  await expect.poll(() => ana.message.inputValue()).toBe('Thursday it is');
  expect(await decided()).toEqual([]);
});

test('a dialog decides only the version that it was opened on, and keeps its reason', async () => {
  const [id] = await waiting('One', 'Two');
  await ana.press('Shift+D');
  await ana.type('Too dear');
  await bo.send('Half the price, then', { taskId: id });
  await ana.press('ControlOrMeta+Enter');
  await shows(ana.toast, 'so nothing was done');
  expect(await decided()).toEqual([]);
  await ana.toast.getByRole('button', { name: 'Show' }).click();
  await shows(ana.thread, 'Half the price');
  await ana.press('Shift+D');
  expect(await ana.field('Reason').inputValue()).toBe('Too dear');
});

test('Z outlives a reload, and never reaches past a delete', async () => {
  await waiting('One', 'Two', 'Three');
  await ana.press('!');
  await shows(ana.toast, 'Moved');
  await ana.page.reload();
  await whenLoaded(ana);
  await ana.press('z');
  await shows(ana.currentRow, 'One');

  await ana.press('e # Enter');
  await shows(ana.toast, 'Deleted');
  await ana.press('z');
  await shows(ana.toast, 'Nothing to undo');
  expect(await decided()).toEqual(['One']);
});

test('the place is kept through a search and a delete in All tasks', async () => {
  await waiting('One', 'Two', 'Three');
  await ana.press('g a');
  await ana.rows.filter({ hasText: 'Two' }).click();
  await ana.press('/ o Escape');
  await shows(ana.page.getByRole('heading', { level: 1 }), 'All tasks');
  await shows(ana.currentRow, 'Two');
  await ana.press('# Enter');
  await ana.hasRows(2);
  await shows(ana.currentRow, 'Three');
});

test('the snooze date has the focus, and the list has it afterwards', async () => {
  await waiting('One', 'Two', 'Three');
  const focused = () =>
    ana.page.evaluate(async () => {
      // React Aria restores the focus a frame after a dialog closes.
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
      return document.activeElement.getAttribute('name') ?? document.activeElement.id;
    });
  for (const [key, left] of [
    ['Escape', 3],
    ['Enter', 2],
  ] as const) {
    await ana.press('h ArrowUp Enter');
    expect(await focused()).toBe('until');
    await ana.press(key);
    await ana.hasRows(left);
    expect(await focused()).toBe('list');
  }
});
