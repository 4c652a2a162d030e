import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { IntrayError } from '../shared/errors.ts';

/** Asks each question, and does not echo the input. */
async function askUnseen(questions: string[]): Promise<string[]> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: nowhere, terminal: true, historySize: 0 });
  const lines = terminal[Symbol.asyncIterator]();
  const answers: string[] = [];
  try {
    for (const question of questions) {
      process.stderr.write(question);
      const line = await lines.next();
      process.stderr.write('\n');
      if (line.done) throw new IntrayError('invalid_request', 'Stopped; nothing was changed.');
      answers.push(line.value);
    }
    return answers;
  } finally {
    terminal.close();
  }
}

/** Reads the passphrase from the environment, else a prompt, else piped input. The prompt asks for a new one twice. */
export async function readPassphrase({ isNew }: { isNew: boolean }): Promise<string> {
  const given = process.env.INTRAY_PASSPHRASE;
  if (given) return given;
  if (!process.stdin.isTTY) {
    const piped = await text(process.stdin);
    if (piped.trim() !== '') return piped;
    throw new IntrayError(
      'invalid_params',
      'A passphrase is needed. Run this in a terminal, set INTRAY_PASSPHRASE, or pipe the passphrase in.',
    );
  }
  const [first = '', again = first] = await askUnseen(
    isNew ? ['Passphrase for this backup: ', 'The same again: '] : ['Passphrase: '],
  );
  if (first.trim() !== again.trim())
    throw new IntrayError('invalid_params', 'The two passphrases differ, so nothing was written.');
  if (first.trim() === '') throw new IntrayError('invalid_params', 'The passphrase is empty.');
  return first;
}
