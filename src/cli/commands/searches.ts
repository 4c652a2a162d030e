import { command } from '../command.ts';
import { table } from '../terminal.ts';

export const savedSearchCommands = [
  command({
    name: 'searches list',
    summary: 'List your saved searches, with their counts',
    examples: ['intray searches list'],
    async run({ call }) {
      const [searches, counts] = await Promise.all([call('searches.list', {}), call('searches.counts', {})]);
      return searches.map((saved) => ({ ...saved, ...counts[saved.id] }));
    },
    print: (searches) =>
      searches.length === 0
        ? 'No saved searches yet. `intray searches save NAME QUERY` makes one.'
        : table(
            searches.map(({ name, count = 0, isCapped, query }) => [
              name,
              `${count}${isCapped ? '+' : ''}`,
              query,
            ]),
            ['NAME', 'TASKS', 'QUERY'],
          ),
  }),

  command({
    name: 'searches save',
    summary: "Keep a search in the window's sidebar",
    args: ['<name>', '<words...>'],
    takesAnyText: true,
    examples: ['intray searches save "From Bo" from:bo is:waiting'],
    run: ({ args: [name, words], call }) => call('searches.save', { name, query: words.join(' ') }),
    print: ({ name }) => `Saved ${name}.`,
  }),

  command({
    name: 'searches delete',
    summary: 'Delete a saved search',
    args: ['<name>'],
    examples: ['intray searches delete "From Bo"'],
    run: ({ args: [id], call }) => call('searches.delete', { id }),
    print: ({ name }) => `Deleted ${name}.`,
  }),
];
