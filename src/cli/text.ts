// Reads text from a file or from standard input.
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { messageOf, IntrayError } from '../shared/errors.ts';
import { pathFrom } from './paths.ts';

/** Decodes UTF-8, and rejects other encodings, which would be sent garbled. */
function textOf(bytes: Uint8Array, source: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replaceAll(/\r\n?/g, '\n').trimEnd();
  } catch {
    throw new IntrayError('invalid_params', `${source} is not UTF-8 text. Save it as UTF-8, and try again.`);
  }
}

export function textInFile(flag: string, rawPath: string): string {
  const path = pathFrom(rawPath);
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new IntrayError('invalid_params', `${flag}: ${path} cannot be read (${messageOf(error)}).`);
  }
  return textOf(bytes, `${flag}: ${path}`);
}

/** The argument itself or, for `-`, all of standard input. */
export async function textOrInput<Raw extends string | undefined>(rawInput: Raw): Promise<Raw | string> {
  if (rawInput !== '-') return rawInput;
  if (process.stdin.isTTY) {
    const end = process.platform === 'win32' ? 'Ctrl-Z and Enter' : 'Ctrl-D';
    process.stderr.write(`Type or paste it, then press ${end} on a new line.\n`);
  }
  return textOf(await buffer(process.stdin), 'Standard input');
}
