import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { openDecisionOf } from '../../src/contract/task-decisions.ts';
import { MIGRATIONS } from '../../src/inbox/core/migrations/index.ts';
import { LIMITS } from '../../src/shared/limits.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { scratchFolder, startTestService } from '../support/service.ts';

test('a large thread opens within a bound, and the CLI still gives all of it', async () => {
  const { call, contact, home } = await startTestService();
  const bo = await contact();
  const tables = ['a', 'b', 'c', 'd', 'e'].map((letter) => [`table ${letter}`, letter.repeat(200_000)]);
  const earlier = await bo.send('', { contextId: 'one', parts: [{ data: tables[0] }] });
  const { id } = await bo.send('', {
    contextId: 'one',
    parts: [{ data: tables[1] }, { raw: 'AAEC', filename: 'a.bin' }],
  });
  for (const data of tables.slice(2)) await bo.send('', { taskId: id, parts: [{ data }] });

  const thread = await call('tasks.thread', { id });
  expect(thread.map(({ entries }) => entries.map(({ isLeftOut }) => Boolean(isLeftOut)))).toEqual([
    [true],
    [true, true, false, false],
  ]);
  expect(JSON.stringify(await call('tasks.callerView', { id })).length).toBeLessThan(LIMITS.openedBytes);
  await expect(call('tasks.entry', { id, entry: thread[0].entries[0].id })).rejects.toMatchObject({
    code: 'not_found',
  });

  const shown = await cliJson(home, 'show', id);
  expect(shown.entries.map(({ parts }) => parts[0].data)).toEqual(tables.slice(1));
  expect((await runCli(home, ['show', id])).stdout.match(/(?<= {3}"table )./g)).toEqual(['b', 'c', 'd', 'e']);
  expect((await runCli(home, ['save', id, '99', 'x'])).stderr).toContain('a.bin');

  const { markdown } = await cliJson(home, 'export', '--thread', earlier.id);
  expect(
    markdown
      .match(/^# |^ {2}"table ./gm)
      .map((line) => line.at(-1))
      .join(''),
  ).toBe(' a bcde');
  expect((await runCli(home, ['export', '--thread', id])).stdout).toBe(markdown);
  const folder = scratchFolder();
  for (const flags of [[], ['--overwrite']])
    await cliJson(home, 'export', '--thread', id, join(folder, 'a.md'), ...flags);
  expect(readdirSync(folder)).toEqual(['a.md']);
  expect(readFileSync(join(folder, 'a.md'), 'utf8')).toBe(markdown);
});

test('a decision is found behind any amount of later mail, in an upgraded inbox too', async () => {
  const { call, contact, home, stop, restart } = await startTestService();
  const bo = await contact();
  const form = (message: string) => ({
    data: { message, requestedSchema: { type: 'object', properties: { day: { type: 'string' } } } },
  });
  const { id } = await bo.send('', { parts: [form('Which week?')] });
  for (const part of [form('Which day?'), { data: ['x'.repeat(600_000)] }])
    await bo.send('', { taskId: id, parts: [part] });
  const asked = async () => openDecisionOf(await call('tasks.get', { id }))?.entry.body;
  expect(await asked()).toContain('Which day?');

  await stop();
  decisionEntriesAgain(home);
  await restart();
  expect(await asked()).toContain('Which day?');
});

function decisionEntriesAgain(home: string) {
  const db = new Database(join(home, 'inbox.db')).exec('DROP TABLE decisionEntries');
  MIGRATIONS.filter((each) => typeof each === 'function').find(({ name }) => name === 'decisionEntries')(db);
  db.close();
}
