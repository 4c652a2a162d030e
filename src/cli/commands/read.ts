import type { CallApi } from '../../contract/api.ts';
import { wholeEntries } from '../../contract/read-in-pages.ts';
import { FOLDERS } from '../../contract/folders.ts';
import { formatBytes } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { command } from '../command.ts';
import { requestText } from '../connection-text.ts';
import { partText, taskAsJson, taskTable, taskText } from '../task-text.ts';
import { oneLine } from '../terminal.ts';
import { collect, limitOption, oneOf, wholeNumber } from '../values.ts';
import { saveFile } from '../write-file.ts';

/** File numbers are unique across the inbox, so a task's first file is seldom 1. This lists the right ones. */
async function noSuchFile(call: CallApi, id: string, number: number): Promise<IntrayError> {
  const files: string[] = [];
  for await (const { parts } of wholeEntries(call, id, (await call('tasks.get', { id })).entries))
    files.push(...parts.filter((part) => 'file' in part).map(partText));
  const listed = [`This task has no file ${number}. It has:`, ...files].join('\n');
  return new IntrayError('not_found', files.length === 0 ? 'This task has no files.' : listed);
}

export const readCommands = [
  command({
    name: 'list',
    summary: 'List tasks, the latest change first; in the inbox, high priority before that',
    options: {
      folder: { value: 'NAME', help: `${FOLDERS.join(', ')} (default inbox: the open tasks)` },
      agent: { value: 'SLUG', help: "only this agent's" },
      contact: { value: 'NAME', help: "only this contact's" },
      label: { value: 'NAME', help: 'only those with this label' },
      ...limitOption,
    },
    examples: ['intray list', 'intray list --folder requests --limit 10'],
    run({ options: { agent, contact, label, ...options }, call }) {
      const folder = oneOf('--folder', options.folder, FOLDERS);
      return collect(options.limit, (page) => call('tasks.list', { ...page, folder, agent, contact, label }));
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
    async *print(task, call) {
      yield* taskText(task, call);
      if (task.introduction)
        yield `\n\n${requestText(task.id, await call('contacts.request', { id: task.id }))}`;
    },
    printJson: taskAsJson,
  }),

  command({
    name: 'search',
    summary: 'Search all mail, newest first',
    args: ['<words...>'],
    options: limitOption,
    takesAnyText: true,
    notes: 'Takes words, "phrases", from:, agent:, label:, priority:, is:, has:file, before: and after:.',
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
      const found = await download('files.read', { id, file: number }).catch(async (error: unknown) => {
        throw error instanceof IntrayError && error.code === 'not_found'
          ? await noSuchFile(call, id, number)
          : error;
      });
      return saveFile(found, rawPath);
    },
    print: ({ path, size }) => `Saved ${formatBytes(size)} to ${path}.`,
  }),
];
