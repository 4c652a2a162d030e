import { open } from 'node:fs/promises';
import { IntrayError } from '../../shared/errors.ts';

const HEADER = 'age-encryption.org/v1\n-> scrypt ';

export function notABackup(path: string): IntrayError {
  return new IntrayError('invalid_params', `${path} is not an Intray backup.`, { field: 'path' });
}

export function damagedBackup(path: string): IntrayError {
  return new IntrayError(
    'invalid_params',
    `The backup ${path} is cut short or damaged. Copy it again from where it was made.`,
    { field: 'path' },
  );
}

/** Rejects a file that is not a backup, before the owner is asked for a passphrase. */
export async function checkHeader(path: string): Promise<void> {
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(HEADER.length + 1)).finally(() => file.close());
  const start = buffer.toString('latin1', 0, bytesRead);
  if (start.startsWith(HEADER)) return;
  throw HEADER.startsWith(start.replace('\r', '')) ? damagedBackup(path) : notABackup(path);
}
