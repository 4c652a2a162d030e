import { NOTES_WARNING } from '../../shared/owner-text.ts';
import { command } from '../command.ts';
import { oneLine, table } from '../terminal.ts';

export const noteCommands = [
  command({
    name: 'notes list',
    summary: "Show the folder of notes that an agent's responder is given",
    options: { agent: { value: 'SLUG', help: 'the default agent, unless you name another' } },
    notes: `Put text and Markdown files in the folder. ${NOTES_WARNING}`,
    examples: ['intray notes list'],
    run: ({ options: { agent }, call }) => call('notes.list', { agent }),
    print: ({ agent, folder, notes, problem }) =>
      [
        `The notes of ${agent} are in ${folder}`,
        problem
          ? `Every run fails until this is mended: ${oneLine(problem)}`
          : notes.length === 0
            ? 'There are none yet. Put text and Markdown files there.'
            : table(
                notes.map(({ name, characters }) => [String(characters), name]),
                ['CHARACTERS', 'NOTE'],
              ),
        NOTES_WARNING,
      ].join('\n'),
    failed: ({ problem }) => problem !== null,
  }),

  command({
    name: 'notes keep',
    summary: 'Keep your latest answer in a task as a note',
    args: ['<id>'],
    notes: NOTES_WARNING,
    examples: ['intray notes keep TASK_ID'],
    run: ({ args: [id], call }) => call('notes.keep', { id }),
    print: ({ path }) => `Kept as ${path}\n${NOTES_WARNING}`,
  }),
];
