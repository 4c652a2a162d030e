import { randomBytes } from 'node:crypto';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { codecV1 } from '../../src/a2a/codecs/v1.ts';
import { messageIds } from '../../src/a2a/server/ids.ts';
import { decodeBody, jsonOf } from '../../src/a2a/server/request-body.ts';
import { createClient } from '../../src/cli/client.ts';
import { memoryFiles } from '../../src/relay/away/memory-files.ts';
import { LIMITS, MB } from '../../src/shared/limits.ts';
import { createTestClock } from '../support/clock.ts';
import { eventually, scratchFolder, startTestService, textMessage } from '../support/service.ts';

function storedBytes(home: string) {
  const db = new Database(join(home, 'inbox.db'), { readonly: true });
  try {
    return db.prepare('SELECT total(length(bytes)) FROM filePieces').pluck().get();
  } finally {
    db.close();
  }
}
const comesTo = (home: string, bytes: number) => eventually(() => expect(storedBytes(home)).toBe(bytes));

// The ids are those that 0.1.0 derives.
test.each([
  [0, '438a7073-ef3f-48b4-af05-15bbe3a64593'],
  [5, 'b907562e-8653-4b9d-b8b7-2f7064a91853'],
  [40_000, 'ffd50a9c-4f0b-4fec-9a70-51cfc452006f'],
  [1_000_001, 'c1fe5f27-8eac-420b-a89b-81e99906d6fb'],
])('a message with a file of %i bytes keeps its id, however the file is written', async (size, id) => {
  const bytes = Buffer.alloc(size, 'ûÿ');
  const base64 = bytes.toString('base64');
  const escaped = base64.replaceAll(/.{76}/g, '$&\\n').replaceAll('/', '\\/').replaceAll('=', '\\u003d');
  for (const raw of [base64, bytes.toString('base64url'), escaped]) {
    const files = memoryFiles();
    const json = `{"message":{"parts":[{"text":"é"},{"raw":"${raw}","filename":"a.bin"}],"role":"user","messageId":"m"}}`;
    const body = await decodeBody(Buffer.from(json), { headers: {}, isUpload: false, files });
    const { message } = codecV1.send.parse(jsonOf(body, {}));
    const origin = { agentId: 'agent', contactId: 'contact', nonce: null };
    expect((await messageIds(Buffer.from('secret'), origin, message, [], files)).operationId).toBe(id);
  }
});

test("a caller's file is kept once, and not at all if its message is refused or its task deleted", async () => {
  const { home, call, clock, contact } = await startTestService();
  const bo = await contact();
  const raw = randomBytes(MB).toString('base64');
  const parts = [{ raw }, { data: { raw, file: 1, size: MB } }];
  const { id } = await bo.send('', { messageId: 'one', parts });
  expect((await bo.send('', { messageId: 'one', parts })).id).toBe(id);
  for (const wrong of [{ raw: `${raw}!` }, { raw, text: 'Both' }, { raw: { ref: { file: 1, size: MB } } }])
    expect((await bo.rpc('SendMessage', { message: textMessage('', { parts: [wrong] }) })).error.code).toBe(
      -32602,
    );
  await comesTo(home, MB);
  expect(JSON.stringify((await bo.get(id)).history[0].parts) === JSON.stringify(parts)).toBe(true);

  await call('tasks.delete', { ids: [id] });
  clock.advance(1000);
  await comesTo(home, 0);
});

test('a file lasts as long as any draft or message refers to it', async () => {
  const { home, call, clock, contact } = await startTestService();
  const bo = await contact();
  const { upload } = createClient(home);
  const first = await bo.send('One');
  const second = await bo.send('Two', { contextId: first.contextId });
  const attach = async (bytes: Buffer) => [{ name: 'a.bin', ...(await upload([bytes])) }];

  const replaced = await attach(randomBytes(7));
  await call('drafts.save', { id: first.id, files: replaced });
  await call('drafts.save', { id: first.id, text: 'No file after all' });
  await comesTo(home, 0);
  await expect(call('tasks.answer', { id: first.id, kind: 'reply', files: replaced })).rejects.toThrow(
    'Attach it again',
  );

  const bytes = randomBytes(MB);
  await attach(randomBytes(9));
  await call('tasks.answer', { id: second.id, kind: 'reply', files: await attach(bytes), closeThread: true });
  await call('tasks.delete', { ids: [first.id] });
  clock.advance(LIMITS.unusedFileMs);
  await comesTo(home, MB);
  expect((await bo.get(second.id)).artifacts[0].parts[0].raw === bytes.toString('base64')).toBe(true);
});

test('an upload that is cut off or too large leaves nothing', async () => {
  const { home } = await startTestService();
  const { upload } = createClient(home);
  async function* failing() {
    yield randomBytes(MB);
    await eventually(() => expect(storedBytes(home)).toBeGreaterThan(0));
    throw new Error('The disk was unplugged.');
  }
  await expect(upload(failing())).rejects.toThrow('unplugged');
  await comesTo(home, 0);
  await expect(upload([Buffer.alloc(LIMITS.attachmentBytes + MB)])).rejects.toThrow('Send a link instead');
  await comesTo(home, 0);
});

test('a local agent attaches only the files that it uploaded', async () => {
  const { home, call, contact } = await startTestService();
  await call('agents.set', { agent: 'main', grant: 'send' });
  const { id } = await (await contact()).send('Hello');
  const agent = createClient(home, { kind: 'agent', name: 'assistant', session: 'one' });
  const draftWith = (ref: object) => agent.call('drafts.save', { id, files: [{ name: 'a', ...ref }] });
  await expect(draftWith(await createClient(home).upload([Buffer.from('Private')]))).rejects.toThrow(
    'no longer stored',
  );
  expect((await draftWith(await agent.upload([Buffer.from('Own')]))).files).toMatchObject([{ size: 3 }]);
});

test("the files in 0.1.0's drafts and pending answers move to the file store", async () => {
  const fixtures = join(import.meta.dirname, '../fixtures/formats/0.1.0');
  const { madeAt } = JSON.parse(readFileSync(join(fixtures, 'facts.json'), 'utf8'));
  const [home, clock] = [scratchFolder(), createTestClock()];
  clock.advance(madeAt - Date.now());
  copyFileSync(join(fixtures, 'inbox.db'), join(home, 'inbox.db'));
  const base64 = randomBytes(MB).toString('base64');
  const answer = { kind: 'reply', text: 'Here', author: 'owner', files: [{ name: 'a.bin', base64 }] };
  const db = new Database(join(home, 'inbox.db'));
  const drafted = db.prepare('SELECT id, version FROM drafts JOIN tasks ON seq = taskSeq').get();
  const open = db.prepare(`SELECT * FROM tasks WHERE bucket IN ('waiting', 'asked') AND NOT hasDraft`).get();
  db.prepare('UPDATE drafts SET answer = ?').run(JSON.stringify(answer));
  const seen = { messages: open.messages, isQuarantined: false };
  db.prepare('INSERT INTO pendingAnswers VALUES (?, ?, ?, ?)').run(
    open.seq,
    'token',
    madeAt,
    JSON.stringify({ ...answer, seen }),
  );
  db.exec('DELETE FROM relay').close();

  const { call } = await startTestService({ home, clock, port: 0 });
  expect((await call('drafts.file', { ...drafted, index: 0 })).base64 === base64).toBe(true);
  await expect.poll(async () => (await call('tasks.get', { id: open.id })).state).toBe('completed');
  const { file } = (await call('tasks.get', { id: open.id })).entries.at(-1).parts[1];
  expect((await call('files.read', { id: open.id, file })).base64 === base64).toBe(true);
});
