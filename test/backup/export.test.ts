import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { scratchFolder, startTestService } from '../support/service.ts';

const NOW = { returnImmediately: true };

test('every task is exported as its caller would get it, a line each', async () => {
  const inbox = await startTestService();
  const bo = await inbox.contact();
  const path = join(scratchFolder(), 'tasks.jsonl');
  expect(await inbox.call('export.all', { path })).toEqual({ path, tasks: 0 });

  const first = await bo.send(
    '',
    { parts: [{ text: 'Two\nlines' }, { raw: 'aGk=', filename: 'a.txt' }] },
    NOW,
  );
  await inbox.call('tasks.answer', { id: first.id, kind: 'reply', text: 'Done' });
  await Promise.all(Array.from({ length: 210 }, (_, number) => bo.send(`Task ${number}`, {}, NOW)));
  expect(await inbox.call('export.all', { path, overwrite: true })).toEqual({ path, tasks: 211 });

  const tasks = readFileSync(path, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(new Set(tasks.map(({ id }) => id)).size).toBe(211);
  expect(tasks[0]).toEqual({
    ...(await bo.get(first.id)),
    metadata: { intray: expect.objectContaining({ agent: 'main', contact: 'bo', folder: 'done' }) },
  });
  await expect(inbox.asAgent()('export.all', { path })).rejects.toThrow('Only the owner');
});

test("a thread is exported in order, and its sender's text stays text", async () => {
  const inbox = await startTestService();
  const bo = await inbox.contact();
  const trap = '![x](https://t.example/p.png) <img src=x>';
  const first = await bo.send(
    `${trap}\n\`\`\`\n# Not a heading\n${trap}`,
    { contextId: 'trip', metadata: { subject: trap } },
    NOW,
  );
  await inbox.call('tasks.answer', { id: first.id, kind: 'reply', text: '**Yes**\n```\nleft open' });
  const parts = [{ text: 'Second' }, { data: { seats: 2 } }, { raw: 'aGk=', filename: trap }];
  await bo.send('', { contextId: 'trip', parts }, NOW);

  const { markdown } = await inbox.call('export.thread', { id: first.id });
  const html = new MarkdownIt({ html: true }).render(markdown);
  expect(html.match(/(?<=<h1>).*(?=<\/h1>)/g)).toEqual([
    '![x](https://t.example/p.png) &lt;img src=x&gt;',
    'Second',
  ]);
  expect(html.match(/(?<=<h2>)\w+/g)).toEqual(['bo', 'ana', 'bo']);
  expect(html).toContain('<strong>Yes</strong>');
  expect(html).toContain('&quot;seats&quot;: 2');
  expect(html).not.toMatch(/<img|<a /);
});
