// A file on the wire is base64. It is decoded on the way in, and whole only where a message must be plain JSON.
import type { Message, WirePart } from '../model/a2a-types.ts';
import type { FileRef, FileSource } from '../model/files.ts';
import { NO_BYTES } from '../../shared/bytes.ts';

/** Takes either alphabet, padded or not, in lines or not, and cut anywhere. */
export class Base64Decoder {
  /** The digits of a group of four that is not yet whole. */
  #rest = '';
  #isPadded = false;

  /** Returns null at a fault. */
  write(text: string): Buffer | null {
    const digits = this.#rest + text;
    const groups = digits.slice(0, digits.length - (digits.length % 4));
    const bytes = Buffer.from(groups, 'base64');
    // Node skips what is not base64. Encoding again finds that twenty times quicker than a regular expression.
    if (this.#isPadded || bytes.length * 4 !== groups.length * 3 || bytes.toString('base64') !== groups)
      return this.#writeLoose(digits, false);
    this.#rest = digits.slice(groups.length);
    return bytes;
  }

  end(): Buffer | null {
    return this.#writeLoose(this.#rest, true);
  }

  #writeLoose(text: string, isLast: boolean): Buffer | null {
    const [, digits, padding] = /^([\w+/-]*)(=*)$/.exec(text.replaceAll(/\s+/g, '')) ?? [];
    if (digits === undefined) return null;
    if (this.#isPadded) return digits === '' ? NO_BYTES : null;
    this.#isPadded = padding !== '';
    const taken = isLast || this.#isPadded ? digits.length : digits.length - (digits.length % 4);
    this.#rest = digits.slice(taken);
    return taken % 4 === 1 ? null : Buffer.from(digits.slice(0, taken), 'base64');
  }
}

/** Returns null if the text is not base64. */
export function decodeBase64(text: string): Buffer | null {
  const decoder = new Base64Decoder();
  const start = decoder.write(text);
  const end = start && decoder.end();
  return start && end && Buffer.concat([start, end]);
}

/** Stands in a parsed request for base64 that was stored as it arrived. No JSON can pass for one. */
export class ReceivedFile {
  /** Null if the text was not base64. */
  readonly ref: FileRef | null;

  constructor(ref: FileRef | null) {
    this.ref = ref;
  }
}

/** The message with each file's base64 in it, for a reader that takes no stream. */
export async function wireMessage(message: Message, files: FileSource): Promise<Message<WirePart>> {
  const parts: WirePart[] = [];
  for (const part of message.parts) {
    if (!('file' in part)) {
      parts.push(part);
      continue;
    }
    const { file, size, ...details } = part;
    let raw = '';
    for await (const bytes of files.read({ file, size })) raw += bytes.toString('base64');
    parts.push({ raw, ...details });
  }
  return { ...message, parts };
}
