import { IntrayError } from '../../shared/errors.ts';

const invalid = (message: string): IntrayError =>
  new IntrayError('invalid_params', message, { field: 'passphrase' });

/**
 * One passphrase must work however it is entered: an accent is one character or two depending on the system,
 * and pasting or reading from a file brings line ends and odd spaces with it. Backups depend on this staying as it is.
 */
export function cleanPassphrase(given: string): string {
  const trimmed = given
    .replaceAll(/[\u00AD\u200B\u200E\u200F\u2060\uFEFF]/g, '')
    .normalize('NFKC')
    .trim();
  if (trimmed === '') throw invalid('The passphrase is empty.');
  // Taken as they are, these two would lock a backup with something that its owner could never type.
  if (/[\0\uFFFD]/.test(trimmed)) throw invalid('The passphrase is not UTF-8 text. Save its file as UTF-8.');
  if (/[\r\n]/.test(trimmed))
    throw invalid('The passphrase has more than one line. Give the one line alone.');
  return trimmed.replaceAll(/\s+/g, ' ');
}
