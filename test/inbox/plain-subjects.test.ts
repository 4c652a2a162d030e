import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { MIGRATIONS } from '../../src/inbox/core/migrations/index.ts';
import { startTestService } from '../support/service.ts';

test('subjects and previews that 0.1.0 stored lose their Markdown, and nothing else', async () => {
  const { call, contact, home, stop, restart } = await startTestService();
  const bo = await contact();
  const text = '## **Ship** it\n\n> See `v2`';
  const { id } = await bo.send(text);
  await bo.send('Or *not*\n\n# At all', { taskId: id });
  await bo.send('', { parts: [{ text: '# As **written**', mediaType: 'text/plain' }] });
  await bo.send('2*3*4', { metadata: { subject: '**Stated**' } });
  await bo.send('', { parts: [{ data: ['**a**'] }] });
  const listed = await call('tasks.list', {});
  expect(listed.items.at(-1)).toMatchObject({ subject: 'Ship it', preview: 'Or not At all' });
  await stop();

  const db = new Database(join(home, 'inbox.db'));
  db.prepare('UPDATE tasks SET subject = ?, preview = ? WHERE id = ?').run(
    '## **Ship** it',
    'Or *not* # At all',
    id,
  );
  MIGRATIONS.filter((each) => typeof each === 'function').find(({ name }) => name === 'plainSubjects')(db);
  db.close();
  await restart();
  expect(await call('tasks.list', {})).toEqual(listed);
});
