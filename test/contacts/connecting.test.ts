import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { DAY } from '../../src/shared/clock.ts';
import { keyBlockFor } from '../../src/shared/key-block.ts';
import { callsTo } from '../support/files.ts';
import { inStep, startTestRelay } from '../support/relay.ts';
import { callerAt, eventually, scratchFolder } from '../support/service.ts';
import { BOTH_WAYS, connect, type Owner, startOwner } from './friends.ts';

async function twoOwners() {
  const relay = await startTestRelay();
  const [ana, bo] = await Promise.all([startOwner('ana', relay), startOwner('bo', relay)]);
  return { relay, ana, bo };
}

function stored({ home }: Owner, query: string) {
  const db = new Database(join(home, 'inbox.db'), { readonly: true });
  const rows = db.prepare(query).pluck().all();
  db.close();
  return rows as string[];
}

const outboxOf = (owner: Owner, id: string, status: object) =>
  eventually(async () => expect(await owner.call('outbound.status', { id })).toMatchObject(status));

/** Waits until what the introduction had to send has been delivered. */
const hasSent = (owner: Owner) =>
  eventually(() =>
    expect(stored(owner, 'SELECT 1 FROM introductions WHERE coalesce(requestId, answerId) NOT NULL')).toEqual(
      [],
    ),
  );

/** Has the owner poll their request now, as after a sleep, until the connection matches. */
const learns = (owner: Owner, name: string, connection: object) =>
  eventually(async () => {
    owner.service.wake();
    expect((await owner.contacts()).find((each) => each.name === name)?.connection).toMatchObject(connection);
  });

/** Returns the function that takes the owner back to this moment. */
async function backUp(owner: Owner) {
  await owner.sleep();
  const copy = scratchFolder();
  cpSync(owner.home, copy, { recursive: true });
  await owner.wake();
  return async () => {
    await owner.sleep();
    rmSync(owner.home, { recursive: true });
    cpSync(copy, owner.home, { recursive: true });
    await owner.restart();
    await eventually(async () => expect((await owner.call('status.get', {})).relay.behind).not.toBeNull());
    await owner.call('relay.resume', {});
    await inStep(owner);
  };
}

test('one asks, the other accepts, and both write by name with no key in sight', async () => {
  const { relay, ana, bo } = await twoOwners();
  const added = await ana.call('contacts.add', { address: ' @Bo ', note: 'We met on Tuesday.' });
  expect(added).toMatchObject({
    name: 'bo',
    keys: [],
    connection: { address: bo.publicAddress, state: 'asking', canWrite: false },
  });
  const early = await ana.call('outbound.send', { address: 'BO', text: 'Lunch?' });
  await outboxOf(ana, early.id, {
    state: 'queued',
    problem: expect.stringContaining('once bo has accepted'),
    nextAttemptAt: null,
  });

  const request = await bo.request();
  expect(request).toMatchObject({
    subject: 'ana asks to connect',
    preview: 'We met on Tuesday.',
    introduction: { address: ana.publicAddress },
  });
  const accepted = await bo.call('contacts.accept', { id: request.id });
  expect(accepted).toMatchObject({
    name: 'ana',
    trust: 'trusted',
    address: null,
    keys: [],
    connection: { isProved: false },
  });
  await expect(bo.call('contacts.accept', { id: request.id })).rejects.toThrow('already completed');
  await ana.has('bo', BOTH_WAYS);
  expect((await bo.has('ana', BOTH_WAYS)).keys).toHaveLength(1);

  expect((await bo.receives('Lunch?')).contact).toMatchObject({ name: 'ana', address: ana.publicAddress });
  await bo.call('agents.set', { agent: 'main', grant: 'send' });
  expect(await bo.asAgent()('conversations.contacts', {})).toEqual([
    { name: 'ana', agent: 'main', address: ana.publicAddress },
  ]);
  await bo.asAgent()('outbound.send', { address: 'ana', text: 'And dinner?' });
  await ana.receives('And dinner?');
  expect(
    (await ana.tasks('all', { contact: 'bo' }))
      .map(({ subject, contact }) => [subject, contact.name])
      .toSorted(),
  ).toEqual([
    ['And dinner?', 'bo'],
    ['Lunch?', 'bo'],
  ]);
  expect(await ana.call('tasks.counts', { contact: 'bo' })).toMatchObject({ all: 2, sent: 1 });
  expect((await ana.has('bo', BOTH_WAYS)).taskCount).toBe(2);

  const keys = [ana, bo].flatMap((owner) => stored(owner, 'SELECT key FROM remotes'));
  expect(keys).toEqual([expect.stringMatching(/.{64}/), expect.stringMatching(/.{64}/)]);
  let seen = relay.lines.join();
  for (const owner of [ana, bo]) {
    const path = join(scratchFolder(), 'all.jsonl');
    await owner.call('export.all', { path });
    seen += readFileSync(path, 'utf8') + JSON.stringify([owner.logged, await owner.contacts()]);
    const asDevice = callsTo(owner.service, { kind: 'owner', device: 'phone' });
    for (const { id } of await owner.tasks('all'))
      seen += JSON.stringify(await asDevice('tasks.get', { id }));
    seen += JSON.stringify([await asDevice('contacts.list', {}), await asDevice('outbound.remotes', {})]);
    seen += stored(
      owner,
      `SELECT concat(note, message) FROM entries UNION ALL SELECT status FROM tasks`,
    ).join();
    expect(
      stored(owner, 'SELECT nonce FROM introductions UNION ALL SELECT nonce FROM introductionRequests'),
    ).toEqual([]);
  }
  expect(seen).toContain('We met on Tuesday.');
  for (const secret of [...keys, 'nonce']) expect(seen).not.toContain(secret);
  expect(JSON.stringify(await bo.asAgent()('tasks.list', { folder: 'all' }))).not.toContain('Tuesday');

  // Adding them again asks nothing.
  expect(await ana.call('contacts.preview', { address: '@bo' })).toMatchObject({
    contactId: added.id,
    lookAlikes: [],
  });
  await expect(ana.call('contacts.add', { address: 'cy' })).rejects.toThrow('or @cy if');
  expect(await ana.call('contacts.add', { address: bo.publicAddress })).toMatchObject({
    id: added.id,
    connection: BOTH_WAYS,
  });
});

test('it works across two relays when the two are never awake together', async () => {
  const [first, second] = await Promise.all([startTestRelay(), startTestRelay()]);
  const [ana, bo] = await Promise.all([startOwner('ana', first), startOwner('bo', second)]);
  await bo.sleep();
  await ana.call('contacts.add', { address: bo.publicAddress });
  await ana.call('outbound.send', { address: 'bo', text: 'Lunch?' });
  await hasSent(ana);
  await ana.sleep();

  await bo.wake();
  const { id } = await bo.request();
  // The other relay is on a private address here, which only the owner can allow.
  await expect(bo.call('contacts.accept', { id })).rejects.toThrow('not a public address');
  await bo.call('webhooks.allow', { host: new URL(first.url).host });
  await bo.call('contacts.accept', { id });
  await bo.call('outbound.send', { address: 'ana', text: 'Welcome' });
  await hasSent(bo);
  await bo.has('ana', { state: 'proving', isProved: false, canWrite: false, canReceive: false });
  await bo.sleep();

  await ana.wake();
  await ana.has('bo', { canReceive: true, canWrite: false });
  await hasSent(ana);
  await ana.sleep();

  await bo.wake();
  await bo.has('ana', BOTH_WAYS);
  await outboxOf(bo, (await bo.tasks('sent'))[0].id, { state: 'following' });
  await bo.sleep();

  await ana.wake();
  await ana.has('bo', BOTH_WAYS);
  await ana.receives('Welcome');
  await outboxOf(ana, (await ana.tasks('sent'))[0].id, { state: 'following' });
  expect(await ana.tasks('all')).toHaveLength(2);
  await ana.sleep();
  await bo.wake();
  await bo.receives('Lunch?');
  expect(await bo.call('refusals.list', {})).toEqual([]);
});

test('an invitation works once, at a private agent, while its maker is away, and until it expires or is withdrawn', async () => {
  const { relay, ana, bo } = await twoOwners();
  const cy = await startOwner('cy', relay);
  await bo.call('agents.set', { agent: 'main', introductions: false, visibility: 'private' });
  const { link } = await bo.call('contacts.invite', { name: 'Ana P.', screened: true });
  await expect(bo.call('contacts.add', { address: link })).rejects.toThrow('your own invitation');
  await expect(ana.call('contacts.add', { address: link.slice(0, -3) })).rejects.toThrow('cut short');
  await expect(ana.call('outbound.send', { address: link, text: 'Hi' })).rejects.toThrow(
    'That is an invitation',
  );
  await bo.sleep();

  await ana.call('contacts.add', {
    address: `> Join me: <${link.replace('#', '%23').replaceAll(/.{25}/g, '$&\u200B\r\n> ')}>.`,
  });
  await hasSent(ana);
  await ana.call('contacts.add', { address: link });
  await cy.call('contacts.add', { address: link });
  await hasSent(cy);
  await bo.wake();

  await ana.has('bo', BOTH_WAYS);
  expect(await bo.has('Ana P.', BOTH_WAYS)).toMatchObject({ trust: 'screened' });
  await learns(cy, 'bo', { state: 'failed', problem: expect.stringContaining('has been used') });
  expect(await bo.contacts()).toHaveLength(1);
  expect(await bo.call('contacts.invitations', {})).toEqual([]);
  await ana.call('outbound.send', { address: 'bo', text: 'Hello' });
  await bo.receives('Hello', 'requests');

  const withdrawn = await bo.call('contacts.invite', {});
  const expiring = await bo.call('contacts.invite', { lastsMs: DAY });
  await bo.call('contacts.withdraw', { id: withdrawn.id });
  await bo.sleep();
  for (const each of [withdrawn, expiring]) {
    await cy.call('contacts.add', { address: each.link });
    await cy.has('bo', { state: 'failed', problem: expect.stringContaining('Ask for a new one') });
    relay.clock.jump(DAY);
  }
});

test('requests that cross connect with no Accept, and each agent has a connection of its own', async () => {
  const { ana, bo } = await twoOwners();
  for (const owner of [ana, bo]) await owner.call('settings.set', { webhooksPaused: true });
  await ana.call('contacts.add', { address: '@bo' });
  await bo.call('contacts.add', { address: '@ana' });
  await Promise.all([ana, bo].map((owner) => owner.call('settings.set', { webhooksPaused: false })));
  expect((await ana.has('bo', BOTH_WAYS)).keys).toHaveLength(1);
  expect((await bo.has('ana', BOTH_WAYS)).keys).toHaveLength(1);
  for (const owner of [ana, bo]) await owner.request(0);

  await bo.call('agents.create', { slug: 'shop' });
  await bo.call('agents.set', { agent: 'shop', introductions: true });
  await ana.call('contacts.add', { address: '@bo/shop', name: 'Shop' });
  await ana.call('outbound.send', { address: 'shop', text: 'An order' });
  const { id } = await bo.request();
  expect(await bo.call('contacts.request', { id })).toMatchObject({ contactId: null, lookAlikes: [] });
  await bo.call('contacts.accept', { id, name: 'Customer' });
  await bo.has('Customer', BOTH_WAYS);
  expect(await bo.receives('An order')).toMatchObject({ agent: 'shop', contact: { name: 'Customer' } });
  for (const [to, from] of [
    [{ address: 'customer' }, 'Shop'],
    [{ address: 'ana' }, 'bo'],
    [{ address: '@ana/main', agent: 'shop' }, 'Shop'],
    [{ address: '@ana' }, 'bo'],
    [{ address: ana.publicAddress.toUpperCase() }, 'bo'],
  ] as const) {
    const text = JSON.stringify(to);
    const sent = await bo.call('outbound.send', { ...to, text });
    expect(sent.contact.name).toBe(from === 'bo' ? 'ana' : 'Customer');
    expect((await ana.receives(text)).contact.name).toBe(from);
  }

  await bo.call('contacts.invite', { agent: 'shop' });
  await bo.call('agents.delete', { agent: 'shop' });
  await ana.has('Shop', { state: 'ended' });
  expect(await bo.call('contacts.invitations', {})).toEqual([]);
  expect(await bo.call('outbound.remotes', {})).toMatchObject([{ name: 'ana', hasKey: true }]);
  await bo.has('ana', BOTH_WAYS);
});

test('a request can be withdrawn or repeated, a decline and a block reach the asker, and adding the asker accepts', async () => {
  const { ana, bo } = await twoOwners();
  await ana.call('contacts.add', { address: '@bo' });
  await hasSent(ana);
  const withdrawn = await bo.request();
  await ana.call('contacts.remove', { id: 'bo' });
  await bo.request(0);
  await bo.call('tasks.delete', { ids: [withdrawn.id] });

  await ana.call('contacts.add', { address: '@bo', note: 'One' });
  await bo.request();
  await ana.call('contacts.add', { address: '@bo', note: 'Two' });
  await eventually(async () =>
    expect((await bo.tasks('all')).map(({ preview }) => preview)).toEqual(['Two']),
  );
  const mail = await ana.call('outbound.send', { address: 'bo', text: 'Lunch?' });

  await bo.call('contacts.decline', { id: (await bo.request()).id });
  await learns(ana, 'bo', { state: 'declined', canWrite: false, canReceive: false });
  await outboxOf(ana, mail.id, { state: 'stuck', problem: expect.stringContaining('not connected with bo') });
  expect(await bo.contacts()).toEqual([]);

  await ana.call('contacts.add', { address: 'bo' });
  await bo.call('contacts.decline', { id: (await bo.request()).id, block: true });
  await learns(ana, 'bo', { state: 'declined' });
  await ana.call('contacts.add', { address: 'bo' });
  await ana.has('bo', { state: 'declined' });
  await bo.request(0);
  await expect(bo.call('contacts.add', { address: '@ana' })).rejects.toThrow('ana is blocked');

  await bo.call('contacts.set', { id: 'ana', trust: 'trusted' });
  await ana.call('agents.set', { agent: 'main', introductions: false });
  await ana.call('contacts.add', { address: 'bo' });
  await bo.request();
  await bo.call('contacts.add', { address: '@ana' });
  await ana.has('bo', BOTH_WAYS);
  await bo.has('ana', BOTH_WAYS);
  await ana.call('outbound.retry', { id: mail.id });
  await bo.receives('Lunch?');
});

test('removing a contact ends both directions, connecting again brings the history back, and it follows a move', async () => {
  const { ana, bo } = await twoOwners();
  await connect(ana, 'ana', bo, 'bo');
  await bo.call('outbound.send', { address: 'ana', text: 'First' });
  await ana.receives('First');
  await ana.call('settings.set', { webhooksPaused: true });
  const unsent = await ana.call('outbound.send', { address: 'bo', text: 'Unsent' });
  await ana.call('contacts.remove', { id: 'bo' });
  await bo.sleep();
  await ana.call('settings.set', { webhooksPaused: false });
  await eventually(() => expect(stored(ana, 'SELECT 1 FROM endNotices')).toEqual([]));
  await bo.wake();
  const ended = await bo.has('ana', { state: 'ended', canWrite: false, canReceive: false });
  expect(ended).toMatchObject({ taskCount: 1, keys: [{ revokedAt: expect.any(Number) }] });
  expect(stored(bo, 'SELECT key FROM remotes')).toEqual([null]);

  expect(await ana.call('tasks.get', { id: unsent.id })).toMatchObject({ state: 'canceled' });
  expect([
    await ana.contacts(),
    await ana.call('keys.list', {}),
    await ana.call('outbound.remotes', {}),
  ]).toEqual([[], [], []]);
  expect(stored(ana, 'SELECT key FROM remotes')).toEqual([null]);
  await expect(ana.call('outbound.send', { address: 'bo', text: 'Hi' })).rejects.toThrow(
    'no contact called "bo"',
  );
  await expect(bo.call('outbound.send', { address: 'ana', text: 'Hi' })).rejects.toThrow(
    'ended the connection',
  );

  await bo.call('contacts.add', { address: 'ana' });
  await bo.call('outbound.send', { address: 'ana', text: 'Second' });
  await ana.call('contacts.accept', { id: (await ana.request()).id });
  await ana.receives('Second');
  expect((await ana.has('bo', BOTH_WAYS)).taskCount).toBe(3);
  await bo.has('ana', BOTH_WAYS);

  const other = await startTestRelay();
  await ana.call('relay.leave', {});
  const waiting = await bo.call('outbound.send', { address: 'ana', text: 'Third' });
  const address = await other.join(ana);
  await ana.has('bo', { canReceive: false, problem: expect.stringContaining('no longer yours') });
  await bo.call('webhooks.allow', { host: new URL(other.url).host });
  await ana.call('contacts.add', { address: 'bo' });
  await bo.call('contacts.accept', { id: (await bo.request()).id });
  await bo.has('ana', { ...BOTH_WAYS, address });
  await ana.has('bo', BOTH_WAYS);
  await ana.receives('Third');
  expect(await bo.call('outbound.status', { id: waiting.id })).toMatchObject({ address });
  expect(await bo.tasks('sent', { contact: 'ana' })).toHaveLength(3);

  for (const key of (await ana.has('bo', BOTH_WAYS)).keys) await ana.call('keys.revoke', { id: key.id });
  await bo.call('outbound.send', { address: 'ana', text: 'Fourth' });
  await bo.has('ana', { canWrite: false, problem: expect.stringContaining('no longer takes your key') });
  await bo.call('contacts.remove', { id: 'ana' });
  expect(stored(bo, 'SELECT key FROM remotes')).toEqual([null]);
});

test('after a restore on either side, either side connects them again', async () => {
  const { ana, bo } = await twoOwners();
  async function writeBothWays(text: string) {
    await Promise.all([bo.has('ana', BOTH_WAYS), ana.has('bo', BOTH_WAYS)]);
    await ana.call('outbound.send', { address: 'bo', text });
    await bo.call('outbound.send', { address: 'ana', text });
    await Promise.all([bo.receives(text), ana.receives(text)]);
    expect([(await ana.contacts()).length, (await bo.contacts()).length]).toEqual([1, 1]);
  }
  await bo.call('contacts.invite', {});
  const restoreBo = await backUp(bo);
  await ana.call('contacts.add', { address: '@bo' });
  const { id } = await bo.request();
  const restoreAna = await backUp(ana);

  // The request comes back from its replica.
  await restoreBo();
  expect(await bo.call('contacts.invitations', {})).toEqual([]);
  await bo.call('contacts.accept', { id });
  await writeBothWays('First');

  await restoreAna();
  await ana.has('bo', { state: 'failed', problem: expect.stringContaining('restored') });
  await ana.call('contacts.add', { address: 'bo' });
  await bo.call('contacts.accept', { id: (await bo.request()).id });
  await writeBothWays('Second');

  await restoreBo();
  await ana.call('contacts.add', { address: 'bo' });
  await bo.call('contacts.accept', { id: (await bo.request()).id });
  await writeBothWays('Third');
  expect((await bo.tasks('all', { contact: 'ana' })).map(({ subject }) => subject)).toContain('First');
});

test('with no public address only one direction is set up, and the other follows once there is one', async () => {
  const relay = await startTestRelay();
  const [ana, cy, bo] = await Promise.all([startOwner('ana'), startOwner('cy'), startOwner('bo', relay)]);
  const ONE_WAY = { state: 'connected', canWrite: true, canReceive: false };
  expect(await ana.call('contacts.preview', { address: bo.publicAddress })).toMatchObject({
    name: 'bo',
    kind: 'address',
    isOneWay: true,
  });
  expect(await ana.call('contacts.invite', {})).toMatchObject({ isLocalOnly: true });
  await cy.call('contacts.add', { address: (await bo.call('contacts.invite', {})).link });
  await cy.has('bo', ONE_WAY);

  await ana.call('contacts.add', { address: bo.publicAddress });
  await ana.call('outbound.send', { address: 'bo', text: 'Lunch?' });
  const request = await bo.request();
  expect(request.introduction).toEqual({ address: null });
  await ana.stop();
  expect(await bo.call('contacts.accept', { id: request.id })).toMatchObject({
    name: 'ana',
    connection: null,
  });
  await bo.sleep();
  await ana.restart();
  await ana.has('bo', ONE_WAY);
  await bo.wake();
  await bo.receives('Lunch?');
  await expect(bo.call('outbound.send', { address: 'ana', text: 'Hi' })).rejects.toThrow(
    'no address for ana',
  );

  await bo.call('agents.set', { agent: 'main', introductions: false });
  await relay.join(ana);
  await ana.call('contacts.add', { address: 'bo' });
  await bo.call('contacts.accept', { id: (await bo.request()).id });
  await ana.has('bo', BOTH_WAYS);
  await bo.has('ana', BOTH_WAYS);
  expect((await bo.contacts()).map(({ name }) => name)).toEqual(['ana', 'cy']);
});

test('an address that was written to can be joined to a contact, and parted from it', async () => {
  const [ana, bo] = await Promise.all([startOwner('ana'), startOwner('bo')]);
  const { address, key } = await bo.contact('ana');
  await ana.call('outbound.send', { address, key, text: 'Old' });
  await bo.receives('Old');
  const { contactId, key: his } = await ana.contact('Bo Chen');
  await callerAt(ana.address, his).send('His');

  expect(await ana.call('contacts.join', { id: 'bo chen', address })).toMatchObject({
    taskCount: 2,
    connection: BOTH_WAYS,
  });
  await ana.call('contacts.set', { id: contactId, name: 'Bo' });
  expect((await ana.tasks('sent'))[0].contact).toMatchObject({ name: 'Bo', joinedTo: contactId });
  expect(await ana.call('outbound.remotes', {})).toMatchObject([{ name: 'Bo', contactId }]);
  await ana.call('outbound.send', { address: 'bo', text: 'New' });
  await bo.receives('New');
  await ana.contact('cy');
  await expect(ana.call('contacts.join', { id: 'cy', address })).rejects.toThrow("That address is Bo's");

  await ana.call('outbound.forget', { address });
  expect((await ana.contacts())[0]).toMatchObject({ taskCount: 1, connection: null });
  expect(await ana.call('contacts.add', { address: keyBlockFor(address, key!) })).toMatchObject({
    id: contactId,
    taskCount: 3,
    connection: BOTH_WAYS,
  });
});
