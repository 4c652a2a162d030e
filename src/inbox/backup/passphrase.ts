import { Refusal } from '../../contract/refusal.ts';

/**
 * One passphrase must work however it is entered: an accent is one character or two depending on the system,
 * and pasting or reading from a file brings line ends and odd spaces with it. Backups depend on this staying as it is.
 */
export function cleanPassphrase(typed: string): string {
  const clean = typed.normalize('NFKC').trim().replaceAll(/\s+/g, ' ');
  if (clean === '') throw new Refusal('invalid_params', 'The passphrase is empty.', { field: 'passphrase' });
  return clean;
}
