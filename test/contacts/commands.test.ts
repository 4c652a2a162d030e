import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { cliJson, runCli } from '../support/cli.ts';
import { createTestClock } from '../support/clock.ts';
import { startTestRelay } from '../support/relay.ts';
import { scratchFolder, startTestService } from '../support/service.ts';
import { BOTH_WAYS, startOwner } from './friends.ts';

test('the commands connect two owners, and say what is happening', async () => {
  const relay = await startTestRelay();
  const [ana, bo, cy] = await Promise.all([
    startOwner('ana', relay),
    startOwner('bo', relay),
    startOwner('cy'),
  ]);
  await bo.call('agents.set', { agent: 'main', introductions: false });
  await bo.contact('a.n.a');
  expect(await cliJson(bo.home, 'agents', 'set', 'main', '--introductions', 'on')).toMatchObject({
    introductions: true,
  });
  expect((await runCli(ana.home, ['contacts', 'add', '@bo'])).stdout).toContain('waits in the outbox');
  const { id } = await bo.request();
  expect((await runCli(bo.home, ['show', id])).stdout).toContain(
    `claim to be ${ana.publicAddress}, which is not proved`,
  );
  const accepted = await runCli(bo.home, ['contacts', 'accept', id]);
  expect(accepted).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('looks like that of another contact, a.n.a'),
  });
  await ana.has('bo', BOTH_WAYS);
  await cliJson(ana.home, 'send', 'bo', '--text', 'Lunch?');
  await bo.receives('Lunch?');

  const { link } = await cliJson(bo.home, 'contacts', 'invite', '--expires', '1h');
  expect((await runCli(cy.home, ['contacts', 'add', '-'], { input: `${link}\r\n` })).stderr).toContain(
    'only one direction can work',
  );
  await cy.has('bo', { canWrite: true });
  expect(await cliJson(bo.home, 'contacts', 'remove', 'cy')).toMatchObject({ name: 'cy' });
});

test('an address that 0.1.0 wrote to keeps its key and history, and joins the contact whose label names it', async () => {
  const fixture = (name: string) => join(import.meta.dirname, '../fixtures/formats/0.1.0', name);
  const home = scratchFolder();
  copyFileSync(fixture('inbox.db'), join(home, 'inbox.db'));
  const db = new Database(join(home, 'inbox.db'));
  const address = db.prepare(`UPDATE remotes SET key = 'kept' RETURNING address`).pluck().get() as string;
  db.prepare(`UPDATE contacts SET address = ? WHERE name = 'bo'`).run(address.slice(0, -1));
  db.exec(`DELETE FROM relay; UPDATE sentTasks SET nextAttemptAt = NULL`).close();
  const clock = createTestClock();
  clock.advance(JSON.parse(readFileSync(fixture('facts.json'), 'utf8')).madeAt - Date.now());
  const { call } = await startTestService({ home, clock, port: 0 });

  const bo = (await call('contacts.list', {})).find(({ name }) => name === 'bo')!;
  expect(bo.connection).toMatchObject({ ...BOTH_WAYS, address });
  expect(await call('outbound.remotes', {})).toMatchObject([{ address, hasKey: true, contactId: bo.id }]);
  expect((await call('tasks.list', { folder: 'sent', contact: 'bo' })).items).toMatchObject([
    { contact: { name: 'bo' } },
  ]);
});
