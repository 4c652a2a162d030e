import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Refusal } from '../contract/refusal.ts';

/** A path as it is typed or pasted: in the quotes of "Copy as path", as a `file:` address, or with a `~` that no shell expanded. */
export function pathFrom(typed: string): string {
  const bare = typed.trim().replace(/^(["'])(.*)\1$/, '$2');
  if (bare === '') throw new Refusal('invalid_params', 'The path is empty.');
  if (/^file:\/\//i.test(bare)) return fileURLToPath(bare);
  return resolve(bare.replace(/^~(?=$|[\\/])/, () => homedir()));
}
