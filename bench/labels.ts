// Labels, priority and saved searches as the inbox grows. Times are calls to a running `intray serve`.
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { count, isQuick, medianMs, ms, printTable } from './support/figures.ts';
import { fillInbox } from './support/fill.ts';
import { startIntray } from './support/servers.ts';

const SIZES = isQuick ? [1000, 50_000] : [1000, 100_000, 1_000_000];

/** The rare label and high priority go to the oldest tasks, which is the worst case for a list that had to scan. */
function organize(home: string): void {
  const db = new Database(join(home, 'inbox.db'));
  const label = (id: number, name: string, where: string): string => `
    INSERT INTO labels (id, key, name) VALUES (${id}, '${name}', '${name}');
    INSERT INTO taskLabels SELECT seq, ${id}, agentId, bucket, priority, setBacks, updatedAt FROM tasks WHERE ${where};`;
  db.exec(`BEGIN; UPDATE tasks SET priority = 1 WHERE seq <= 40;
    ${label(1, 'common', 'seq % 2')} ${label(2, 'rare', 'seq <= 200')}
    ${label(3, 'old', 'seq <= (SELECT max(seq) / 10 FROM tasks)')} COMMIT`);
  db.close();
}

const LISTS = {
  'The Inbox, high priority first': { folder: 'waiting' },
  "One contact's Inbox": { folder: 'waiting', contact: 'bo' },
  'A label on half of all tasks': { folder: 'all', label: 'common' },
  'Its waiting tasks': { folder: 'waiting', label: 'common' },
  'A label on the 200 oldest': { folder: 'all', label: 'rare' },
} as const;
const QUERIES = {
  'Count of a saved search for a common word': 'the',
  'For a word that no task has': 'zanzibar',
  'For a label on the oldest tenth': 'label:old',
  'For that label and a word': 'label:old the',
};

const columns: string[][] = [];
for (const size of SIZES) {
  const { home } = await fillInbox(size);
  organize(home);
  const intray = await startIntray(home);
  const column: number[] = [];
  for (const input of Object.values(LISTS))
    column.push(await medianMs(40, () => intray.call('tasks.list', input)));
  column.push(await medianMs(40, () => intray.call('labels.list', {})));
  for (const query of Object.values(QUERIES)) {
    const { id } = await intray.call('searches.save', { name: 'Timed', query });
    column.push(await medianMs(20, () => intray.call('searches.counts', {})));
    await intray.call('searches.delete', { id });
  }
  await intray.stop();
  columns.push(column.map(ms));
}
printTable(
  'Labels, priority and saved searches: the first page of 50, and counts',
  ['Read', ...SIZES.map((size) => `${count(size)} tasks`)],
  [...Object.keys(LISTS), "Every label's count", ...Object.keys(QUERIES)].map((name, row) => [
    name,
    ...columns.map((column) => column[row]),
  ]),
);
