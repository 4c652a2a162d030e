import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { INJECTION } from '../agents/support.ts';
import { indexed } from '../search/support.ts';
import { startInbox } from './support.ts';

const WORDS = [
  'invoice',
  'Invoices',
  'INV-42',
  'café',
  'Cafe',
  'Straße',
  'c++',
  'bo',
  'lee',
  'a',
  '請求書',
  '求書',
  '🎉',
  'привет',
];
const word = fc.constantFrom(...WORDS);
const text = fc
  .array(fc.tuple(word, fc.constantFrom(' ', ', ', '\n', '-', '')), { minLength: 1, maxLength: 6 })
  .map((pairs) => pairs.flat().join(''));

const message = fc.record({
  parts: fc.array(
    fc.oneof(
      { weight: 8, arbitrary: text.map((value) => ({ text: value })) },
      { weight: 1, arbitrary: fc.constant({ text: INJECTION }) },
      { weight: 2, arbitrary: text.map((note) => ({ data: { note } })) },
      { weight: 2, arbitrary: word.map((name) => ({ raw: 'AAEC', filename: `${name}.pdf` })) },
    ),
    { minLength: 1, maxLength: 2 },
  ),
  metadata: fc.option(fc.record({ subject: word }), { nil: undefined, freq: 2 }),
});

const clause = fc.oneof(
  word,
  word.map((value) => Array.from(value).slice(0, 3).join('')),
  fc.array(word, { minLength: 1, maxLength: 2 }).map((words) => `"${words.join(' ')}"`),
  fc.constantFrom(
    ...'from:bo from:LEE from:"cy lee" from:anonymous from:nobody agent:main agent:sal has:file label:first label:none'.match(
      /\w+:(?:".*"|\S+)/g,
    ),
    ...'priority:low priority:normal priority:high after:yesterday after:1h before:1h before:2999'.split(' '),
    ...'unread read open waiting request flagged done snoozed'.split(' ').map((state) => `is:${state}`),
  ),
);
const query = fc.array(clause, { minLength: 1, maxLength: 3 }).map((clauses) => clauses.join(' '));

test('a rule matches exactly the tasks that a search for its query finds', async () => {
  const { ana, bo, add } = await startInbox();
  const stranger = await ana.stranger();
  await ana.call('agents.create', { slug: 'sales' });
  const callers = [bo, await ana.contact('Cy Lee'), await ana.contact('Di', { agent: 'sales' }), stranger];
  await add('invoice', { labels: ['First'], priority: 'low' });
  const queries = [];
  for (const match of await fc.sample(query, { seed: 23, numRuns: 200 }))
    if (!(await ana.call('rules.preview', { match })).problem) queries.push(match);
  await Promise.all(queries.map((match, index) => add(match, { labels: [`rule ${index}`] })));
  await Promise.all(
    (await fc.sample(message, { seed: 23, numRuns: 80 })).map((fields, index) =>
      callers[index % callers.length].send('', fields),
    ),
  );
  await indexed(ana);

  const { items: tasks } = await ana.call('tasks.list', { folder: 'all', limit: 100 });
  let selective = 0;
  for (const [index, match] of queries.entries()) {
    const found = (await ana.call('search.tasks', { query: match, limit: 100 })).items.map(({ id }) => id);
    const caught = tasks.filter(({ labels }) => labels.includes(`rule ${index}`)).map(({ id }) => id);
    expect(caught.toSorted(), match).toEqual(found.toSorted());
    expect((await ana.call('rules.preview', { match })).count, match).toBe(found.length);
    if (found.length > 0 && found.length < tasks.length) selective += 1;
  }
  expect(selective).toBeGreaterThan(80);
});
