import { FOLDERS } from '../../contract/folders.ts';
import { formatBytes } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { command } from '../command.ts';
import { saveFile } from '../content.ts';
import { partText, taskTable, taskText } from '../task-text.ts';
import { oneLine } from '../terminal.ts';
import { collect, limitOption, oneOf, wholeNumber } from '../values.ts';

export const readCommands = [
  command({
    name: 'list',
    summary: 'List tasks, the latest change first',
    options: {
      folder: { value: 'NAME', help: `${FOLDERS.join(', ')} (default inbox: the open tasks)` },
      agent: { value: 'SLUG', help: "only this agent's" },
      contact: { value: 'NAME', help: "only this contact's" },
      ...limitOption,
    },
    examples: ['intray list', 'intray list --folder requests --limit 10'],
    run({ options: { agent, contact, ...options }, call }) {
      const folder = oneOf('--folder', options.folder, FOLDERS);
      return collect(options.limit, (page) => call('tasks.list', { ...page, folder, agent, contact }));
    },
    print: (tasks) =>
      tasks.length > 0
        ? taskTable(tasks)
        : 'Nothing here. `intray list --folder all` lists every task, Requests too.',
  }),

  command({
    name: 'show',
    summary: 'Show a task with all its messages',
    args: ['<id>'],
    examples: ['intray show TASK_ID'],
    run: ({ args: [id], call }) => call('tasks.get', { id }),
    print: taskText,
  }),

  command({
    name: 'search',
    summary: 'Search all mail, newest first',
    args: ['<words...>'],
    options: limitOption,
    takesAnyText: true,
    notes: 'Takes words, "phrases", from:, agent:, is:, has:file, before: and after:.',
    examples: ['intray search invoice from:bo has:file after:2027-01-01'],
    run: ({ args: [words], options, call }) =>
      collect(options.limit, async (paging) => {
        const page = await call('search.tasks', { ...paging, query: words.join(' ') });
        if (page.problem) throw new IntrayError('invalid_params', page.problem);
        return page;
      }),
    print(hits) {
      if (hits.length === 0) return 'Nothing matches.';
      const [head, ...rows] = taskTable(hits).split('\n');
      return [head, ...hits.flatMap(({ passage }, at) => [rows[at], `  │ ${oneLine(passage.text)}`])].join(
        '\n',
      );
    },
  }),

  command({
    name: 'save',
    summary: "Save one of a task's files",
    args: ['<id>', '<file-number>', '<path>'],
    notes: '`intray show` gives the numbers. You choose the name, and nothing is overwritten.',
    examples: ['intray save TASK_ID 17 report.pdf'],
    async run({ args: [id, file, rawPath], call, download }) {
      const number = wholeNumber('<file-number>', file);
      const task = await call('tasks.get', { id });
      const files = task.entries.flatMap(({ parts }) => parts).filter((part) => 'file' in part);
      // File numbers are unique across the inbox, so a task's first file is seldom 1.
      if (!files.some((part) => part.file === number))
        throw new IntrayError(
          'not_found',
          files.length === 0
            ? 'This task has no files.'
            : [`This task has no file ${number}. It has:`, ...files.map(partText)].join('\n'),
        );
      return saveFile(await download('files.read', { id, file: number }), rawPath);
    },
    print: ({ path, size }) => `Saved ${formatBytes(size)} to ${path}.`,
  }),
];
