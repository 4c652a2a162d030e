// Search as the inbox grows, and the index under full-rate intake. Times are calls to a running `intray serve`.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { count, isQuick, medianMs, megabytes, ms, perSecond, printTable, timed } from './support/figures.ts';
import { indexCaughtUp, indexLag } from './support/fill.ts';
import { applyLoad } from './support/load.ts';
import { startIntray } from './support/servers.ts';
import { wordAt } from './support/text.ts';
import { SIZES, usedInbox } from './support/used-inbox.ts';

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toLocaleDateString('sv');

const QUERIES = {
  'One letter': 't',
  'A word being typed': 'invo',
  'A common word': 'the',
  'Three words': 'invoice budget thursday',
  'A phrase': '"please review"',
  'A rare word': wordAt(150_001),
  'A common and a rare word': `the ${wordAt(150_001)}`,
  'Two uncommon words': `${wordAt(900)} ${wordAt(1300)}`,
  'No match': 'zanzibar',
  'from: and a word': 'from:contact-7 invoice',
  'is:unread': 'is:unread',
  'has:file, which no task has': 'has:file the',
  'before: and a word': `before:${daysAgo(15)} invoice`,
  'A label on the oldest tenth': 'label:old',
  'That label and a word': 'label:old the',
  'That label and a rare word': `label:old ${wordAt(9000)}`,
  'A label on one task in 500': 'label:scattered',
  'A label on half of all tasks': 'label:common',
  'Two labels that no task shares': 'label:common label:scattered',
  'priority:high, on the oldest': 'priority:high',
  'is:declined, one task in 400': 'is:declined',
  'Two large sets that no task shares': 'is:read is:waiting',
};

const columns: string[][] = [];
for (const size of SIZES) {
  const { home, ids } = await usedInbox(size);
  const intray = await startIntray(home);
  const column: string[] = [];
  await intray.probe('watch');
  for (const [name, query] of Object.entries(QUERIES))
    column.push(
      ms(await medianMs(name.includes('large sets') ? 1 : 20, () => intray.call('search.tasks', { query }))),
    );
  await intray.call('tasks.delete', { ids: ids.filter((_, index) => index % 500 === 0) });
  column.push(ms(await medianMs(20, () => intray.call('search.tasks', { query: 'invoice' }))));
  column.push(ms((await intray.probe()).longestStallMs));
  await intray.stop();
  columns.push([...column, megabytes(statSync(join(home, 'inbox.db-search')).size)]);
  rmSync(home, { recursive: true });
}
const rows = [...Object.keys(QUERIES), 'A word, just after deletions', 'Longest stall', 'Size of the index'];
printTable(
  'Search: the first page of 50',
  ['Query', ...SIZES.map((size) => `${count(size)} tasks`)],
  rows.map((name, row) => [name, ...columns.map((column) => column[row])]),
);

const intray = await startIntray();
let worstLag = 0;
const watcher = setInterval(() => (worstLag = Math.max(worstLag, indexLag(intray.home))), 250);
await intray.probe('watch');
const load = await applyLoad(intray, { seconds: isQuick ? 4 : 20 });
clearInterval(watcher);
const searchMs = await timed(() => intray.call('search.tasks', { query: 'zanzibar' }));
const { longestStallMs } = await intray.probe();
await indexCaughtUp(intray.home);
await intray.stop();
printTable(
  'Indexing during full-rate intake',
  ['Messages', 'Rate', 'Most messages behind', 'First search afterwards', 'Longest stall'],
  [[count(load.requests), perSecond(load.perSecond), count(worstLag), ms(searchMs), ms(longestStallMs)]],
);
