// `intray reply`, to one task or to many, and the `undo` that takes it back.
import type { CallApi, Output } from '../../contract/api.ts';
import type { LeftOut } from '../../contract/reply-to-many.ts';
import type { Seen } from '../../contract/tasks.ts';
import { SECOND } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { LEFT_OUT_REASONS } from '../../shared/left-out.ts';
import { LIMITS } from '../../shared/limits.ts';
import { command, type Printed } from '../command.ts';
import { confirm, yes } from '../confirm.ts';
import { contentOptions, readContent } from '../content.ts';
import { warnOfPlainReply } from '../plain-reply.ts';
import { sentText } from '../task-text.ts';
import { counted, table } from '../terminal.ts';

const EXAMPLE = 'intray reply TASK_ID --text "Here it is." --file report.pdf';
const UNDO_SECONDS = LIMITS.undoMs / SECOND;

type Result = Output<'tasks.answer'> | Output<'tasks.replyToMany'>;

/** Splits each `ID@VERSION`. */
function versionsIn(words: string[]): Map<string, number | undefined> {
  return new Map(
    words.map((word) => {
      const [, id = '', version] = /^(.*?)(?:@(\d{1,15}))?$/s.exec(word.trim().toLowerCase()) ?? [];
      return [id, version === undefined ? undefined : Number(version)];
    }),
  );
}

const leftOutText = (leftOut: LeftOut[]): string =>
  `Left out:\n${table(leftOut.map(({ id, subject, reason }) => [id, LEFT_OUT_REASONS[reason], subject]))}`;

/** A task with no version given is taken as it is now, which at a terminal the owner is shown first. */
async function look(call: CallApi, versions: Map<string, number | undefined>, asks: boolean): Promise<Seen> {
  const ids = [...versions.keys()];
  const given = Object.fromEntries(
    [...versions].filter((pair): pair is [string, number] => pair[1] !== undefined),
  );
  const { tasks, leftOut } = await call('tasks.previewReplyToMany', { ids, seen: given });
  if (asks && tasks.length > 0)
    await confirm(
      [
        table(tasks.map(({ id, subject }) => [id, subject])),
        leftOut.length > 0 && leftOutText(leftOut),
        `This replies to ${counted(tasks.length, 'task')}.`,
      ]
        .filter(Boolean)
        .join('\n\n'),
      { withNoTerminal: 'warn' },
    );
  return { ...given, ...Object.fromEntries(tasks.map(({ id, version }) => [id, version])) };
}

/** Nobody could type `intray undo` in time. */
async function offerUndo(call: CallApi, token: string): Promise<void> {
  process.stderr.write(`Sending in ${UNDO_SECONDS} seconds. Ctrl-C takes it back.\n`);
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const interrupt = (): void => resolve(true);
  process.once('SIGINT', interrupt);
  const timer = setTimeout(resolve, LIMITS.undoMs, false);
  const isInterrupted = await promise;
  clearTimeout(timer);
  process.off('SIGINT', interrupt);
  if (!isInterrupted) return;
  const { ids } = await call('undo.apply', { token });
  throw new IntrayError('invalid_request', `Took back the reply to ${counted(ids.length, 'task')}.`);
}

function print(result: Result, call: CallApi): Printed {
  const undo = result.undo && `For ${UNDO_SECONDS} seconds, this takes it back: intray undo ${result.undo}`;
  if (!('leftOut' in result)) return undo ?? sentText(result, call);
  return [
    `Replied to ${counted(result.count, 'task')}.`,
    undo,
    result.leftOut.length > 0 && leftOutText(result.leftOut),
  ]
    .filter(Boolean)
    .join('\n');
}

export const replyCommand = command({
  name: 'reply',
  summary: 'Answer a task, or several, which completes them',
  args: ['<id...>'],
  options: {
    ...contentOptions,
    undoable: { help: `hold it for ${UNDO_SECONDS} seconds, and print a token for \`intray undo\`` },
    yes,
  },
  notes: `With several ids, decisions, local requests, Requests and flagged mail are left out. At a terminal it lists
the tasks and asks first. ID@VERSION, with the version from --json, answers a task only if it has not changed.`,
  examples: [EXAMPLE, 'intray reply ID1 ID2 ID3 --text "We open at nine."'],
  async run({ args: [words], options, call, upload }): Promise<Result> {
    const content = await readContent(options, upload);
    const { undoable } = options;
    const versions = versionsIn(words);
    const ids = [...versions.keys()];
    if (words.length === 1) {
      const [id, version] = [...versions][0]!;
      await warnOfPlainReply(call, id, options);
      const seen = version === undefined ? undefined : { [id]: version };
      return call('tasks.answer', { id, kind: 'reply', ...content, seen, undoable });
    }
    if (
      options.text === undefined &&
      options.data === undefined &&
      options.file.length + options.link.length === 0
    )
      throw new IntrayError('invalid_params', `Give the words with --text.\nExample: ${EXAMPLE}`);

    const asks = process.stdin.isTTY && !options.yes;
    const seen = await look(call, versions, asks);
    const result = await call('tasks.replyToMany', { ids, seen, ...content, undoable: undoable || asks });
    if (undoable || !result.undo) return result;
    await offerUndo(call, result.undo);
    return { ...result, undo: null };
  },
  print,
  failed: (result) => result.count === 0,
});

export const undoCommand = command({
  name: 'undo',
  summary: 'Take back an action, by the token in its result',
  args: ['<token>'],
  examples: ['intray undo TOKEN'],
  run: ({ args: [token], call }) => call('undo.apply', { token }),
  print: ({ ids }) => `Undone for ${counted(ids.length, 'task')}.`,
});
