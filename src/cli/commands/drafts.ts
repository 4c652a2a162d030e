import type { Assistance, Draft } from '../../contract/drafts.ts';
import { formatBytes } from '../../shared/limits.ts';
import { command } from '../command.ts';
import { partText, sentText, taskTable } from '../task-text.ts';
import { indented, oneLine, when } from '../terminal.ts';
import { textOrInput } from '../text.ts';
import { collect, limitOption, oneOf, wholeNumber } from '../values.ts';
import { saveFile } from '../write-file.ts';
import { turnsOption } from './turns.ts';

const NOUNS = { reply: 'A reply', ask: 'A question', update: 'An update', decline: 'A decline' };
const RUN_STATES = {
  queued: 'is queued',
  running: 'is at work',
  failed: 'failed',
  interrupted: 'was interrupted',
};

function draftLines({
  id,
  version,
  kind,
  text,
  files,
  links = [],
  data,
  decided,
  author,
  notes = [],
  isFollowUp,
  savedAt,
  stale,
}: Draft): string[] {
  return [
    `${decided ? 'A decision' : isFollowUp ? 'A follow-up' : NOUNS[kind]} by ${oneLine(author)} · ${when(savedAt)}`,
    ...(text === '' ? [] : [indented(text, '  │ ')]),
    ...(data === undefined ? [] : [indented(JSON.stringify(data, null, 2), '  │ ')]),
    ...(decided?.parts.map(partText) ?? []),
    ...files.map(({ name, size }, index) => `  File ${index + 1}: ${oneLine(name)} (${formatBytes(size)})`),
    ...links.map((link) => `  Link: ${oneLine(link)}`),
    ...(notes.length > 0 ? [`  Notes it was given: ${notes.map((name) => oneLine(name)).join(', ')}`] : []),
    '',
    ...(stale ? ['The sender has written again since this was drafted.'] : []),
    `To send it: intray drafts send ${id} ${version}${stale ? ' --stale' : ''}`,
  ];
}

function assistanceText({ draft, run, claim }: Assistance): string {
  return [
    ...(draft ? draftLines(draft) : ['This task has no draft.']),
    ...(run ? [`The responder ${RUN_STATES[run.state]}.`] : []),
    ...(run?.error ? [indented(run.error, '  │ ')] : []),
    ...(claim ? [`${oneLine(claim.by)} has claimed it until ${when(claim.until)}.`] : []),
  ].join('\n');
}

export const draftCommands = [
  command({
    name: 'drafts list',
    summary: 'List the tasks for which a local agent has left a draft',
    options: { agent: { value: 'SLUG', help: "only this agent's" }, ...limitOption },
    examples: ['intray drafts list'],
    run: ({ options: { agent, limit }, call }) =>
      collect(limit, (paging) => call('tasks.list', { folder: 'drafts', agent, ...paging })),
    print: (tasks) => (tasks.length === 0 ? 'No drafts wait for you.' : taskTable(tasks)),
  }),

  command({
    name: 'drafts show',
    summary: "Show a task's draft and its version, or why the responder wrote none",
    args: ['<id>'],
    examples: ['intray drafts show TASK_ID'],
    run: async ({ args: [id], call }) => ({ id, ...(await call('drafts.get', { id })) }),
    print: assistanceText,
  }),

  command({
    name: 'drafts file',
    summary: "Save one of a draft's files, to look at it",
    args: ['<id>', '<version>', '<file-number>', '<path>'],
    examples: ['intray drafts file TASK_ID 3 1 quote.pdf'],
    async run({ args: [id, version, file, path], download }) {
      const index = wholeNumber('<file-number>', file) - 1;
      return saveFile(
        await download('drafts.file', { id, version: wholeNumber('<version>', version), index }),
        path,
      );
    },
    print: ({ path, size }) => `Saved ${formatBytes(size)} to ${path}.`,
  }),

  command({
    name: 'drafts send',
    summary: 'Send the version of a draft that you have read',
    args: ['<id>', '<version>'],
    options: {
      text: { value: 'TEXT', help: 'in place of its text, or - to read it from standard input' },
      as: { value: 'KIND', help: 'reply, ask, update or decline' },
      stale: { help: 'even though the sender has written again' },
      ...turnsOption,
    },
    notes: '`intray drafts show` gives the version.',
    examples: ['intray drafts send TASK_ID 3', 'intray drafts send TASK_ID 3 --text "Thursday, then."'],
    run: async ({ args: [id, version], options, call }) =>
      call('drafts.send', {
        id,
        version: wholeNumber('<version>', version),
        text: await textOrInput(options.text),
        kind: oneOf('--as', options.as, ['reply', 'ask', 'update', 'decline']),
        turns: wholeNumber('--turns', options.turns),
        sendStale: options.stale,
      }),
    print: sentText,
  }),

  command({
    name: 'drafts redo',
    summary: 'Have the responder write a draft, again or for the first time',
    args: ['<id>'],
    options: { note: { value: 'TEXT', help: 'what it should do differently' } },
    examples: ['intray drafts redo TASK_ID --note "Shorter, and offer Friday."'],
    async run({ args: [id], options: { note }, call }) {
      await call('drafts.redo', { id, note });
      return { id };
    },
    print: ({ id }) => `The responder has the task. \`intray drafts show ${id}\` shows what it writes.`,
  }),

  command({
    name: 'drafts stop',
    summary: "Stop the responder's run on a task",
    args: ['<id>'],
    examples: ['intray drafts stop TASK_ID'],
    run: ({ args: [id], call }) => call('drafts.stop', { id }),
    print: () => 'The responder is off this task.',
  }),

  command({
    name: 'drafts discard',
    summary: 'Throw a draft away; the task still waits for you',
    args: ['<id>'],
    examples: ['intray drafts discard TASK_ID'],
    run: ({ args: [id], call }) => call('drafts.discard', { id }),
    print: () => 'Discarded.',
  }),
];
