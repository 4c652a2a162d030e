import { expect, test } from 'vitest';
import { introduce, startOwner } from '../contacts/friends.ts';
import { startInbox } from './support.ts';

test('a whole name is that contact alone', async () => {
  const { ana, bo, add, task } = await startInbox();
  const others = [await ana.contact('Bo Lind'), await ana.contact('Bob'), await ana.contact('not-bo')];
  for (const match of ['from:"Bo"', 'FROM: bo', `from:${bo.contactId}`]) {
    expect(await add(match, { labels: ['His'] })).toMatchObject({ match, warning: null });
    expect((await task((await bo.send('Hi')).id)).labels).toEqual(['His']);
    for (const other of others) expect((await task((await other.send('Hi')).id)).labels).toEqual([]);
    await ana.call('rules.remove', { id: match });
  }
});

test('a part of one name is written out, so that a newcomer cannot take the rule by their choice of handle', async () => {
  const { ana, add, task } = await startInbox();
  const dana = await ana.contact('Dana Smith');
  await dana.send('Earlier');
  expect((await ana.call('rules.preview', { match: 'from:dana' })).count).toBe(1);
  expect((await add('from:dana is:unread', { priority: 'high' })).match).toBe('from:"Dana Smith" is:unread');
  for (const handle of ['dana', 'not-dana', 'dana-smith']) {
    const newcomer = await ana.contact(handle);
    expect((await task((await newcomer.send('Hi')).id)).priority, handle).toBe('normal');
  }
  expect((await task((await dana.send('Hi')).id)).priority).toBe('high');
});

test('a part that fits several contacts is refused, and the start of a name catches nobody', async () => {
  const { ana, add, task } = await startInbox();
  const danielle = await ana.contact('Danielle');
  for (const name of ['Cy Lee', 'Cy Fox']) await ana.contact(name);
  await expect(add('from:cy', { priority: 'low' })).rejects.toThrow(
    '“cy” fits 2 contacts. Name each one that you mean, as in from:"Cy Fox" or from:"Cy Lee".',
  );
  const warning = 'No contact is called “dan”. A rule needs the whole name, as in from:"Danielle".';
  expect(await add('from:dan', { answer: { kind: 'decline' } })).toMatchObject({ warning });
  expect((await task((await danielle.send('Hi')).id)).state).toBe('submitted');
  expect(await ana.call('rules.preview', { match: 'from:dan' })).toMatchObject({ count: 0, warning });
});

test('a name that a query cannot tell apart is written as its id', async () => {
  const { ana, add } = await startInbox();
  const quoted = await ana.contact('Cy "the Fox"');
  const accented = await ana.contact('Åsa', { address: 'https://north.example/' });
  await ana.contact('Asa');
  expect((await add('from:fox', { priority: 'low' })).match).toBe(`from:${quoted.contactId}`);
  expect((await add('from:north', { priority: 'low' })).match).toBe(`from:${accented.contactId}`);
});

test('a newcomer is not given a name that differs from a contact’s only by an accent', async () => {
  const [bo, asa] = [await startOwner('bo'), await startOwner('asa')];
  await bo.contact('Åsa');
  await bo.call('webhooks.allow', { host: new URL(asa.address).host });
  await introduce(bo.address, { from: asa.address });
  await bo.call('contacts.accept', { id: (await bo.request()).id });
  expect((await bo.contacts()).map(({ name }) => name)).toEqual(['asa@127.0.0.1', 'Åsa']);
});
