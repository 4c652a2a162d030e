import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { restoreInbox } from '../../src/service/restore.ts';
import { createTestClock } from '../support/clock.ts';
import { inStep, startTestRelay } from '../support/relay.ts';
import { callerAt, scratchFolder, startTestService } from '../support/service.ts';

const FORMATS = join(import.meta.dirname, '../fixtures/formats');

describe.each(readdirSync(FORMATS))('data stored by version %s', (version) => {
  const fixture = (name: string) => join(FORMATS, version, name);
  const facts = JSON.parse(readFileSync(fixture('facts.json'), 'utf8'));

  test.each([
    ['inbox', async (home) => copyFileSync(fixture('inbox.db'), join(home, 'inbox.db'))],
    [
      'backup',
      (home) =>
        restoreInbox({ home, path: fixture('intray.backup'), passphrase: facts.passphrase, replace: false }),
    ],
  ])('the %s and the relay store open whole', async (_, layOut) => {
    // Back to when they were made, so that nothing has expired.
    const clock = createTestClock();
    clock.advance(facts.madeAt - Date.now());
    const data = scratchFolder();
    copyFileSync(fixture('relay.db'), join(data, 'relay.db'));
    // The fixture's contact has no limits, so it is given its version's default.
    const readsPerMinute = version === '0.1.0' ? 600 : 3600;
    const stored = new Database(join(data, 'relay.db'));
    stored
      .exec(`UPDATE records SET value = CAST(replace(CAST(value AS TEXT), '"readsPerMinute":0', '"readsPerMinute":${readsPerMinute}') AS BLOB)
      WHERE instr(CAST(value AS TEXT), '"readsPerMinute":0')`)
      .close();
    const relay = await startTestRelay({ data, clock });
    const bo = callerAt(`${relay.url}/a2a/ana/main/`, facts.key);
    const reply = [{ text: 'Here it is' }, { filename: 'lease.txt', raw: btoa('Signed') }];
    expect((await bo.get(facts.answeredId)).artifacts[0].parts).toMatchObject(reply);
    expect((await bo.get(facts.heldId)).status.state).toBe('TASK_STATE_SUBMITTED');
    for (let round = 0; round < 51; round++)
      await Promise.all(Array.from({ length: 12 }, () => bo.get(facts.heldId)));

    const home = scratchFolder();
    await layOut(home);
    const db = new Database(join(home, 'inbox.db'));
    db.prepare('UPDATE relay SET url = ?').run(relay.url);
    db.exec(`UPDATE contacts SET readsPerMinute = ${readsPerMinute} WHERE name = 'bo'`).close();
    const ana = await startTestService({ home, clock, port: 0 });
    const { call } = ana;
    await inStep(ana);

    expect(facts.tasks.map(({ summary }) => summary.bucket)).toContain('sent');
    for (const { summary, history } of facts.tasks) {
      expect(await call('tasks.get', { id: summary.id })).toMatchObject({
        ...summary,
        direction: summary.bucket === 'sent' ? 'outgoing' : 'incoming',
      });
      expect((await call('tasks.callerView', { id: summary.id })).history).toEqual(history);
    }
    expect((await call('tasks.get', { id: facts.heldId })).subject).toBe('Sent while away');
    // A retry still derives the same id.
    const retried = await bo.send('', facts.first);
    expect(retried).toMatchObject({ id: facts.answeredId, artifacts: [{ parts: reply }] });
    expect((await call('tasks.counts', {})).all).toBe(facts.tasks.length + 1);
    expect((await call('webhooks.log', {})).items).toMatchObject([
      { taskId: facts.answeredId, state: 'pending' },
    ]);
    expect(await call('contacts.list', {})).toContainEqual(
      expect.objectContaining({ name: 'bo', readsPerMinute: 3600 }),
    );
    expect((await call('search.tasks', { query: '午餐' })).items).toHaveLength(1);
    expect(await call('outbound.remotes', {})).toMatchObject([{ hasKey: true }]);
    expect(await call('savedReplies.list', {})).toMatchObject([{ name: 'Thanks' }]);
    if (version === '0.1.0') return;
    expect((await call('tasks.list', {})).items[0]).toMatchObject({ labels: ['food'], priority: 'high' });
    expect(await call('searches.list', {})).toMatchObject([{ query: 'label:food' }]);
    await expect.poll(async () => (await call('tasks.get', { id: facts.heldId })).labels).toEqual(['held']);
  });
});
