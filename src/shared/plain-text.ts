import { IntrayError } from './errors.ts';

/** Decodes UTF-8, and rejects other encodings, which would be sent garbled. */
export function plainTextOf(bytes: Uint8Array, source: string): string {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return text.replaceAll(/\r\n?/g, '\n').trimEnd();
  } catch {
    // The error below names the file, which the decoder's does not.
  }
  throw new IntrayError('invalid_params', `${source} is not UTF-8 text. Save it as UTF-8, and try again.`);
}
