// Reads text from a file or from standard input.
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { messageOf, IntrayError } from '../shared/errors.ts';
import { plainTextOf } from '../shared/plain-text.ts';
import { pathFrom } from './paths.ts';

export function textInFile(flag: string, rawPath: string): string {
  const path = pathFrom(rawPath);
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new IntrayError('invalid_params', `${flag}: ${path} cannot be read (${messageOf(error)}).`);
  }
  return plainTextOf(bytes, `${flag}: ${path}`);
}

/** The argument itself or, for `-`, all of standard input. */
export async function textOrInput<Raw extends string | undefined>(rawInput: Raw): Promise<Raw | string> {
  if (rawInput !== '-') return rawInput;
  if (process.stdin.isTTY) {
    const end = process.platform === 'win32' ? 'Ctrl-Z and Enter' : 'Ctrl-D';
    process.stderr.write(`Type or paste it, then press ${end} on a new line.\n`);
  }
  return plainTextOf(await buffer(process.stdin), 'Standard input');
}
