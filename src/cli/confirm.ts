import { IntrayError } from '../shared/errors.ts';
import { harmless } from './terminal.ts';

export const yes = { help: 'go ahead without asking' } as const;

/**
 * Says what is about to happen, and throws unless the person agrees. A script cannot be asked, so it is
 * refused where the loss may surprise its author, and only warned where the command itself names the loss.
 */
export async function confirm(
  warning: string,
  { withNoTerminal }: { withNoTerminal: 'refuse' | 'warn' },
): Promise<void> {
  if (!process.stdin.isTTY) {
    if (withNoTerminal === 'refuse')
      throw new IntrayError('conflict', `${warning} Nothing was changed.`, {
        hint: 'Add --yes to go ahead.',
      });
    process.stderr.write(`${harmless(warning)}\n`);
    return;
  }
  const { createInterface } = await import('node:readline');
  const terminal = createInterface({
    input: process.stdin,
    output: process.stderr,
    prompt: 'Go ahead? [y/N] ',
  });
  process.stderr.write(`${harmless(warning)}\n`);
  terminal.prompt();
  const line = await terminal[Symbol.asyncIterator]().next();
  terminal.close();
  if (line.done || !/^\s*y(?:es)?\s*$/i.test(line.value))
    throw new IntrayError('invalid_request', 'Stopped; nothing was changed.');
}
