import { randomBytes } from 'node:crypto';

/** Short enough to type, and never mistaken for a command-line flag. */
export function newId(kind: string): string {
  return `${kind}_${randomBytes(6).toString('hex')}`;
}
