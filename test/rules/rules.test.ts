import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/shared/clock.ts';
import { createGate, INJECTION, script } from '../agents/support.ts';
import { introduce } from '../contacts/friends.ts';
import { langchain } from '../decisions/samples.ts';
import { stateOf } from '../relay/scenes.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { startReceiver } from '../support/receiver.ts';
import { eventually } from '../support/service.ts';
import { helpersFor, startInbox } from './support.ts';

const ACKNOWLEDGE = { answer: { kind: 'acknowledge' } };

test('rules run in order, once, and each sees what the earlier ones did', async () => {
  const { ana, bo, add, task, notes } = await startInbox();
  const earlier = await bo.send('Invoice 1');
  await add('invoice', { name: 'Bills', labels: ['Billing', 'billing'], priority: 'low' });
  const second = await add('label:billing from:bo', { priority: 'high', snoozeMs: 2 * HOUR });
  expect(await add('label:billing from:bo', { priority: 'high', snoozeMs: 2 * HOUR })).toEqual(second);
  await add('invoice', { labels: ['Never'], isOn: false });
  const { id } = await bo.send('Invoice 2', { messageId: 'same' });
  await bo.send('Invoice 2', { messageId: 'same' });
  expect(await task(id)).toMatchObject({ labels: ['Billing'], priority: 'high', bucket: 'snoozed' });
  await bo.send('That invoice again', { taskId: id });
  await ana.restart();
  expect(await notes(id)).toEqual([
    'The rule “Bills” labelled it “Billing” and gave it low priority.',
    'The rule “label:billing from:bo” gave it high priority and snoozed it for 2 hours.',
  ]);
  expect(await notes(earlier.id)).toEqual([]);
  expect(JSON.stringify(await bo.get(id))).not.toMatch(/rule|billing/i);

  await ana.call('rules.move', { id: second.id, position: 1 });
  expect(await task((await bo.send('Invoice 3')).id)).toMatchObject({ priority: 'low', bucket: 'waiting' });
});

test('the first answer ends the task, and reaches the caller and its webhook', async () => {
  const { ana, bo, add, notes, task, replying } = await startInbox();
  const receiver = await startReceiver();
  await ana.call('webhooks.allow', { host: receiver.host });
  await add('hours', await replying());
  await add('hours', { labels: ['FAQ'], answer: { kind: 'decline' } });
  await add('fyi', ACKNOWLEDGE);
  await add('offer', { answer: { kind: 'decline', reason: 'No, thanks.' } });

  const asked = await bo.send('Your hours?', {}, { taskPushNotificationConfig: { url: receiver.url } });
  expect(stateOf(asked)).toBe('COMPLETED');
  expect(asked.artifacts[0].parts).toEqual([{ text: 'From 9 to 5.' }]);
  expect((await task(asked.id)).entries[1].author).toBe('Rule: hours');
  expect(await notes(asked.id)).toEqual([
    'The rule “hours” replied with “Hours”.',
    'The rule “hours” labelled it “FAQ”. It did not decline it, because it had already ended.',
  ]);
  await eventually(async () =>
    expect((await ana.call('webhooks.log', {})).items).toMatchObject([{ state: 'delivered' }]),
  );
  expect((await bo.send('FYI')).status.message.parts).toEqual([{ text: 'Acknowledged.' }]);
  expect((await bo.send('An offer')).status.message.parts[0].text).toBe(
    'This task was declined: No, thanks.',
  );

  await expect(ana.call('savedReplies.delete', { id: 'Hours' })).rejects.toThrow(
    'The rule “hours” sends “Hours”',
  );
});

test('a rule only labels, lowers or declines a request or flagged mail, and leaves decisions and local requests', async () => {
  const { ana, bo, add, task, notes, replying } = await startInbox();
  const stranger = await ana.stranger();
  await add('is:unread', { labels: ['New'], priority: 'high', snoozeMs: HOUR, responder: false });
  await add('is:unread', await replying());
  await add('is:unread', ACKNOWLEDGE);
  await add('spam', { priority: 'low', answer: { kind: 'decline' } });

  const untouched = { labels: ['New'], priority: 'normal', state: 'submitted' };
  const [request, flagged] = [await stranger.send('Hello'), await bo.send(INJECTION)];
  expect(await task(request.id)).toMatchObject({ ...untouched, bucket: 'requests' });
  expect(await task(flagged.id)).toMatchObject({ ...untouched, bucket: 'waiting', flagged: true });
  expect((await notes(flagged.id))[1]).toBe(
    'The rule “is:unread” matched. It did not reply with “Hours”, because it was flagged.',
  );
  await ana.call('requests.approve', { ids: [request.id, flagged.id] });
  expect(await task(request.id)).toMatchObject(untouched);

  for (const { id } of [await stranger.send('Spam'), await bo.send(`Spam. ${INJECTION}`)]) {
    expect(await task(id)).toMatchObject({ state: 'rejected', priority: 'low' });
    await expect(ana.asAgent()('tasks.get', { id })).rejects.toThrow(/no task/);
  }

  const metadata = { intray: { deadline: new Date(ana.clock.now() + 30 * MINUTE).toISOString() } };
  for (const caller of [bo, stranger]) {
    const { id } = await caller.send('', { parts: [{ text: 'Spam' }, { data: langchain() }], metadata });
    expect(await task(id)).toMatchObject({ state: 'submitted', snoozedUntil: null });
    expect((await notes(id)).at(-1)).toMatch(/did not decline it, because it asks for a decision/);
  }

  await ana.asAgent()('localRequests.open', { question: { message: 'Spam?' } });
  const local = (await ana.call('tasks.list', {})).items.find((each) => each.local);
  expect(local).toMatchObject({ labels: [], state: 'submitted' });
});

test('rules act before a responder or a notification does', async () => {
  const { ana, bo, add } = await startInbox();
  const runs = createGate();
  runs.open();
  await ana.call('responders.set', {
    agent: 'main',
    program: script(`${runs.wait} console.log(text);`),
    runsPerHour: 2,
  });
  await add('private', { responder: false, priority: 'low' });
  await add('private public', { responder: true });
  await add('fyi', ACKNOWLEDGE);
  await add('later', { snoozeMs: DAY, responder: false });
  const arrivals = [];
  ana.service.listen((event) => event.type === 'arrived' && arrivals.push(event));

  const { id } = await bo.send('Private');
  for (const text of ['FYI', 'Later', 'Private, but public', 'Plain']) await bo.send(text);
  await bo.send('More', { taskId: id });
  expect((await runs.reached(2)).map(({ text }) => text).toSorted()).toEqual([
    'Plain',
    'Private, but public',
  ]);
  expect((await ana.call('drafts.get', { id })).run).toBeNull();
  await eventually(() => expect(arrivals).toMatchObject([{ count: 1, latest: { subject: 'Plain' } }]));
});

test('a request that a rule kept from the responder stays so once it is approved', async () => {
  const { ana, add } = await startInbox();
  const stranger = await ana.stranger();
  const runs = createGate();
  runs.open();
  await ana.call('responders.set', { agent: 'main', program: script(`${runs.wait} console.log(text);`) });
  await add('private', { responder: false });
  const ids = [(await stranger.send('Private')).id, (await stranger.send('Plain')).id];
  await ana.call('requests.approve', { ids });
  expect(await runs.reached(1)).toMatchObject([{ text: 'Plain' }]);
  expect((await ana.call('drafts.get', { id: ids[0] })).run).toBeNull();
});

test('only an earlier rule can give a new task a label or a priority, as the warning and the preview show', async () => {
  const { ana, bo, add } = await startInbox();
  const [invoice, lunch] = [await bo.send('Invoice'), await bo.send('Lunch')];
  await ana.call('tasks.label', { ids: [lunch.id], add: ['Bills'] });
  await ana.call('tasks.prioritize', { ids: [lunch.id], priority: 'high' });
  await ana.call('agents.set', { agent: 'main', introductions: true });
  await introduce(ana.address, {}, { parts: [{ text: 'Invoice' }] });
  expect((await add('label:bills', { snoozeMs: HOUR })).warning).toMatch(
    /No earlier rule adds the label “bills”/,
  );
  expect((await add('priority:high', { snoozeMs: HOUR })).warning).toMatch(/No earlier rule gives high/);

  const { id } = await add('invoice', { labels: ['Bills'], priority: 'high' });
  for (const { warning } of await ana.call('rules.move', { id, position: 1 })) expect(warning).toBeNull();
  for (const match of ['invoice', 'label:bills', 'priority:high'])
    expect(await ana.call('rules.preview', { match })).toMatchObject({
      checked: 2,
      items: [{ id: invoice.id }],
    });
});

test('two inboxes that answer everything by rule exchange one task, and a looping program is stopped', async () => {
  const [one, other] = [await startInbox(), await startInbox()];
  for (const { add, replying } of [one, other]) await add('from:bo', await replying());
  const { id } = await one.ana.call('outbound.send', {
    address: other.bo.address,
    key: other.bo.key,
    text: 'Hi',
  });
  await eventually(async () => expect((await one.task(id)).state).toBe('completed'));
  for (const { ana } of [one, other])
    expect((await ana.call('tasks.list', { folder: 'all' })).items).toHaveLength(1);

  let [last, answered] = [await one.bo.send('Hi', { contextId: 'loop' }), 0];
  for (; stateOf(last) === 'COMPLETED' && answered < 50; answered++)
    last = await one.bo.send('Hi', { contextId: 'loop' });
  expect(answered).toBe(20);
  expect((await one.notes(last.id))[0]).toMatch(/may be looping/);
});

test('a bad query or a rule that cannot work is refused with its cause', async () => {
  const { ana, add } = await startInbox();
  for (const [match, cause] of [
    ['', 'asks for nothing'],
    ['*', 'asks for nothing'],
    ['form:bo', 'form: is not an operator'],
    ['subject:"a b"', 'subject: is not an operator'],
    ['invoice from:', 'Nothing follows from:'],
    ['invoice label:""', 'Nothing follows label:'],
    ['invoice from:?', 'After from: comes'],
    ['"late invoice', 'is not closed'],
    ['invoice -paid', 'cannot leave anything out'],
    ['invoice OR receipt', 'has no OR'],
    ['invoice –paid', 'cannot leave anything out'],
    ['invoice or receipt', 'has no or'],
    ['invoice not From:bo', 'has no not'],
    ['is:urgent', 'After is: comes'],
    ['is:sent', 'none arrives as is:sent'],
    ['after:3/4/2027', 'year first'],
    ['after:2027 before:2026', 'No time is both'],
    ['agent:sales', 'called sales'],
    ['x'.repeat(501), 'at most 500 characters'],
    ['x '.repeat(25), 'at most 24 parts'],
  ]) {
    await expect(add(match, { priority: 'low' }), match).rejects.toThrow(cause);
    expect((await ana.call('rules.preview', { match })).problem).toContain(cause);
  }
  await expect(add('a')).rejects.toThrow('does nothing');
  await expect(add('a', { snoozeMs: 90 * DAY })).rejects.toThrow('must be shorter');
  await expect(add('a', { snoozeMs: DAY, ...ACKNOWLEDGE })).rejects.toThrow('cannot snooze it too');
  await expect(add('a', { answer: { kind: 'reply', savedReply: 'None' } })).rejects.toThrow(
    'no saved reply called “None”',
  );
  expect(await ana.call('rules.list', {})).toEqual([]);
  for (const match of ['From: Bo “re: it”', 'https://example.org/a-b 10:30', '"OR" "or" terms and e-mail'])
    expect((await add(match, { priority: 'low' })).warning).toBeNull();
});

test('a rule follows new contacts and the passing of time', async () => {
  const { ana, add, task } = await startInbox();
  expect((await add('from:cy after:1h', { priority: 'high' })).warning).toMatch(/No contact is called “cy”/);
  expect((await add('before:1h', { labels: ['Old'] })).warning).toMatch(/later than its before: date/);
  await (await ana.contact('di')).send('Hi');
  const cy = await ana.contact('Cy');
  ana.clock.advance(2 * HOUR);
  expect(await task((await cy.send('Hi')).id)).toMatchObject({ priority: 'high', labels: [] });
});

test('from:bo is Bo and not Bob, and rules and saved searches follow a renamed contact or label', async () => {
  const { ana, bo, add, task } = await startInbox();
  const [bob, lee, news] = [
    await ana.contact('Bob'),
    await ana.contact('Cy Lee'),
    await ana.contact('Newsletter'),
  ];
  await ana.contact('Cy Fox');
  await add('from:bo', { labels: ['bo'] });
  for (const match of ['FROM：Newsletter digest', 'from:lee', 'label：ＢＯ'])
    await add(match, { priority: 'low' });
  await ana.call('searches.save', { name: 'His', query: 'is:unread from:bo' });
  await ana.call('searches.save', { name: 'Others', query: 'from:cy from:News' });
  expect((await task((await bob.send('Hi')).id)).labels).toEqual([]);

  const rename = ({ contactId }, name: string) => ana.call('contacts.set', { id: contactId, name });
  await rename(bob, 'Robert');
  await rename(bo, 'Åsa Lind');
  await rename(news, 'Lind');
  await rename(lee, 'Di Lee');
  expect(await task((await bo.send('Hi')).id)).toMatchObject({ labels: ['bo'], priority: 'low' });
  await ana.call('labels.rename', { name: 'bo', to: 'Close friends' });
  expect((await ana.call('rules.list', {})).map(({ match }) => match)).toEqual([
    'from:"Åsa Lind"',
    'from:"Lind" digest',
    'from:"Di Lee"',
    'label:"Close friends"',
  ]);
  expect(await ana.call('searches.list', {})).toMatchObject([
    { query: 'is:unread from:"Åsa Lind"' },
    { query: `from:cy from:"Di Lee" from:${news.contactId}` },
  ]);
  expect((await task((await news.send('Digest')).id)).priority).toBe('low');

  await add(`from:robert ${'-'.repeat(480)} offer`, { answer: { kind: 'decline' } });
  await rename(bob, 'Bob of the long name');
  expect(stateOf(await bob.send('Lunch?'))).toBe('SUBMITTED');
  expect((await ana.call('rules.list', {})).at(-1).warning).toMatch(/at most 500/);
});

test('a rule follows a renamed agent, and never passes from a deleted one to another', async () => {
  const { ana, add, task } = await startInbox();
  for (const slug of ['shop', 'sales-eu']) await ana.call('agents.create', { slug });
  await add('agent:shop', { priority: 'low' });
  await ana.call('agents.set', { agent: 'shop', slug: 'sales' });
  await add('agent:sales', { answer: { kind: 'decline' } });
  const [cy, di] = [
    await ana.contact('cy', { agent: 'sales' }),
    await ana.contact('di', { agent: 'sales-eu' }),
  ];
  expect(await task((await cy.send('Hi')).id)).toMatchObject({ priority: 'low', state: 'rejected' });
  await ana.call('agents.delete', { agent: 'sales', eraseThrough: 1 });
  expect(stateOf(await di.send('Hi'))).toBe('SUBMITTED');
  expect((await ana.call('rules.list', {}))[1].warning).toBe('None of your agents is called sales.');
});

test('the command adds, tries, edits, moves, turns off and removes rules', async () => {
  const { ana, bo } = await startInbox();
  const cli = (line: string, ...more: string[]) => cliJson(ana.home, ...line.split(' '), ...more);
  const { id } = await bo.send('Invoice');
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Paid' });
  await bo.send('Lunch');
  const [tried, , bad, twice] = await Promise.all([
    cli('rules try --match', 'invoice is:unread'),
    cli('replies add Hours --text Always'),
    runCli(ana.home, ['rules', 'add', '--match', 'form:bo', '--label', 'a']),
    runCli(ana.home, ['rules', 'add', '--match', 'from:bo', '--match', 'offer', '--decline']),
  ]);
  expect(twice).toMatchObject({ code: 1, stderr: expect.stringContaining("already given as 'from:bo'") });
  expect(tried).toMatchObject({ count: 1, checked: 2, items: [{ id }] });
  expect(bad).toMatchObject({ code: 1, stderr: expect.stringContaining('form: is not an operator') });

  const first = await cli(
    'rules add --match invoice --label a --label b --priority HIGH --snooze 3h --responder off',
  );
  expect(first).toMatchObject({ labels: ['a', 'b'], priority: 'high', snoozeMs: 3 * HOUR, responder: false });
  await cli('rules add --name FAQ --match hours --reply hours');
  await Promise.all([
    cli('rules edit invoice --without snooze --decline --reason No'),
    cli('rules move faq 1'),
    cli('rules off faq'),
  ]);
  expect((await runCli(ana.home, ['rules', 'list'])).stdout.replaceAll(/rule_\w+/g, 'ID')).toBe(
    `1. FAQ (ID, off)
   Matches hours
   Reply with “Hours”
2. invoice (ID)
   Label it “a” and “b”, give it high priority, keep it from the responder and decline it
`,
  );
  await cli('rules remove FAQ');
  expect(await ana.call('rules.list', {})).toMatchObject([{ id: first.id, position: 1 }]);
  expect(await helpersFor(ana).notes(id)).toEqual([]);
});
