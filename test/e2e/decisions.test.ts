import { expect, test } from 'vitest';
import { createClient } from '../../src/cli/client.ts';
import { BOOKING, CHOICE, langchain, REFUND, sendData, TWO_ACTIONS } from '../decisions/samples.ts';
import { openWindow, shows, whenState } from '../window/owner.ts';

test('decisions are made in their cards, by key, and reach their callers in kind', async () => {
  const ana = await openWindow();
  const bo = await ana.contact();
  const card = ana.page.getByRole('region', { name: 'Decision', exact: true });
  async function open(data: unknown, words: string, fields = {}) {
    const { id } = await sendData(bo, data, fields);
    await ana.rows.filter({ hasText: words }).click();
    await card.waitFor();
    return id;
  }

  const edited = await open(langchain(), 'Approve refund?', {
    metadata: { intray: { deadline: new Date(Date.now() + 3_600_000).toISOString() } },
  });
  await shows(ana.currentRow, '59 min left');
  await ana.press('r');
  await ana.type('approve');
  await shows(ana.pane, 'expects the answer in its own shape');
  await ana.press('Escape Shift+E');
  await ana.field('amount').fill('eighty');
  await ana.press('ControlOrMeta+Enter');
  await shows(card, 'amount must be a number');
  await ana.field('amount').fill('79,5');
  await shows(card, '120 → 79.5');
  await ana.field('amount').fill('80');
  await shows(card, '120 → 80');
  await expect
    .poll(async () => (await ana.call('composer.get', { id: edited })).card.inputs)
    .toContain('"80"');
  await ana.page.reload();
  await ana.rows.first().click();
  await shows(card, '120 → 80');
  await ana.field('amount').focus();
  await ana.press('ControlOrMeta+Enter');
  await shows(ana.toast, 'Approved refund with changes');
  await ana.press('z');
  await shows(card, '120 → 80');
  await card.getByRole('button', { name: 'Approve' }).dblclick();

  // A doubled key must not reach the next card, which the owner has not seen.
  const next = await open({ ...CHOICE, message: 'And the week after?' }, 'And the week after?');
  const chosen = await open(CHOICE, 'When shall we meet?');
  await ana.page.evaluate(async () => {
    const [first, second] = [1, 2].map(
      () => new KeyboardEvent('keydown', { key: '2', code: 'Digit2', bubbles: true }),
    );
    document.activeElement.dispatchEvent(first);
    while (!document.querySelector('[aria-label=Decision]')?.textContent.includes('week after'))
      await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    document.activeElement.dispatchEvent(second);
  });
  await ana.press('1');

  const lines = await open(langchain({ body: 'a\r\nb\nc' }, undefined, 'post'), 'Approve post?');
  await ana.press('Shift+E x Backspace ControlOrMeta+Enter');
  const rejected = await open(langchain(REFUND, ['approve', 'reject'], 'wire'), 'Approve wire?');
  await ana.press('d');

  const responded = await open(langchain(REFUND, ['approve', 'respond'], 'lookup'), 'Approve lookup?');
  await ana.button('Other answers').click();
  await ana.page.getByRole('menuitem', { name: 'Respond in words' }).click();
  await expect.poll(() => ana.field('Response').and(ana.page.locator(':focus')).count()).toBe(1);
  await ana.type('Already paid.');
  await ana.press('ControlOrMeta+Enter');

  const booked = await open(BOOKING, 'Book the offsite');
  await ana.press('a');
  await shows(card, 'Day must be given');
  await ana.type('Ada');
  await ana.field('Day').fill('2027-03-31');
  await ana.field('Room').selectOption('Hall');
  await ana.field('Lunch').check();
  await ana.button('Submit').click();

  const mixed = await open(TWO_ACTIONS, 'Approve 2 actions');
  await card.getByRole('radiogroup', { name: 'send_email' }).getByLabel('Reject').check();
  await ana.field('Reason').fill('I will call.');
  await ana.button('Send decisions').click();

  const proposed = await open(langchain(REFUND, ['edit'], 'credit'), 'Approve credit?');
  await createClient(ana.home, { kind: 'agent', name: 'assistant', session: 'one' }).call('drafts.save', {
    id: proposed,
    verdicts: [{ type: 'accept', values: { amount: 5 } }],
  });
  await shows(ana.page.getByRole('region', { name: 'Draft' }), '120 → 5');
  await ana.button('Send draft').click();

  // The sender replaces the request in the middle of an edit, whose letters are also the keys that decide.
  const replaced = await open(langchain(REFUND, undefined, 'pay'), 'Approve pay?');
  await ana.press('Shift+E');
  await sendData(bo, langchain({ amount: 9000 }, undefined, 'pay'), { taskId: replaced });
  await shows(card, 'no longer open');
  await ana.type('and add');
  await ana.press('ControlOrMeta+Enter');
  expect(await ana.field('order').inputValue()).toContain('and add');
  await card.getByRole('button', { name: 'Dismiss' }).click();
  await shows(card, '9000');

  await ana.press('Shift+Q');
  await ana.type('Which account?');
  await ana.field('Choices').fill('1. Main\n2. Savings');
  await ana.press('ControlOrMeta+Enter');
  const notice = await bo.send('The build is green.');
  await ana.rows.filter({ hasText: 'The build is green.' }).click();
  await ana.press('Shift+A');

  const answer = async (id: string) => (await whenState(bo, id, 'COMPLETED')).artifacts[0].parts[0].data;
  await whenState(bo, notice.id, 'COMPLETED');
  expect((await whenState(bo, replaced, 'INPUT_REQUIRED')).status.message.parts[0].text).toBe(
    'Which account?\n\n1. Main\n2. Savings',
  );
  expect(await answer(edited)).toEqual({
    decisions: [{ type: 'edit', editedAction: { name: 'refund', args: { ...REFUND, amount: 80 } } }],
  });
  expect(await answer(chosen)).toEqual({ action: 'accept', content: { slot: 'Thursday 14:00' } });
  expect((await answer(next)).content).toEqual({ slot: 'Tuesday 10:00' });
  expect(await answer(lines)).toEqual({ decisions: [{ type: 'approve' }] });
  expect(await answer(rejected)).toEqual({ decisions: [{ type: 'reject' }] });
  expect((await answer(booked)).content).toEqual({
    name: 'Ada',
    guests: 4,
    day: '2027-03-31',
    room: 'h',
    extras: ['Lunch'],
    remind: false,
  });
  expect(await ana.call('composer.get', { id: booked })).toBeNull();
  expect(await answer(responded)).toEqual({ decisions: [{ type: 'respond', message: 'Already paid.' }] });
  expect(await answer(mixed)).toEqual({
    decisions: [{ type: 'approve' }, { type: 'reject', message: 'I will call.' }],
  });
  expect(await answer(proposed)).toMatchObject({ decisions: [{ editedAction: { args: { amount: 5 } } }] });
  await ana.press('g e');
  await ana.rows.filter({ hasText: 'Approve credit?' }).click();
  await shows(ana.thread, /assistant\s+decided · approved by you[^]*120 → 5/);
});
