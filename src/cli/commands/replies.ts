import { fold } from '../../shared/words.ts';
import { command } from '../command.ts';
import { oneLine, shortened, table } from '../terminal.ts';
import { textOrInput } from '../text.ts';

export const savedReplyCommands = [
  command({
    name: 'replies add',
    summary: 'Save a reply for rules and the composer, in place of any with that name',
    args: ['<name>'],
    options: {
      text: { value: 'TEXT', required: true, help: 'the text, or - to read it from standard input' },
    },
    examples: ['intray replies add Hours --text "We are open from 9 to 5."'],
    async run({ args: [name], options, call }) {
      const text = await textOrInput(options.text);
      const old = (await call('savedReplies.list', {})).find(
        (reply) => fold(reply.name) === fold(name.trim()),
      );
      return call('savedReplies.save', { id: old?.id, name, text });
    },
    print: ({ name }) => oneLine(`Saved “${name}”.`),
  }),

  command({
    name: 'replies list',
    summary: 'List the saved replies',
    examples: ['intray replies list'],
    run: ({ call }) => call('savedReplies.list', {}),
    print: (replies) =>
      replies.length === 0
        ? 'No saved replies. `intray replies add` saves one.'
        : table(
            replies.map(({ id, name, text }) => [id, name, shortened(text, 70)]),
            ['ID', 'NAME', 'TEXT'],
          ),
  }),

  command({
    name: 'replies remove',
    summary: 'Delete a saved reply, given by its id or name',
    args: ['<reply>'],
    examples: ['intray replies remove Hours'],
    run: ({ args: [id], call }) => call('savedReplies.delete', { id }),
    print: () => 'Removed.',
  }),
];
