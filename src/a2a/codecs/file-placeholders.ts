import { randomUUID } from 'node:crypto';
import { KB } from '../../shared/limits.ts';
import { HTTP_LIMITS } from '../http-limits.ts';

// Random, so that no sender's text can pass for a marker.
const MARK = randomUUID();
const MARKER = new RegExp(`${MARK}:(\\d+)`);
/** A multiple of three, so that the slices' base64 joins up. */
const SLICE_BYTES = 48 * KB;

/** Small text stays as it is. Node would copy large text twice more on its way to the socket. */
export function bufferIfLarge(text: string): string | Buffer {
  return text.length < HTTP_LIMITS.longStringBytes ? text : Buffer.from(text);
}

function writeBase64(bytes: Buffer, target: Buffer, offset: number): number {
  let end = offset;
  for (let start = 0; start < bytes.length; start += SLICE_BYTES)
    end += target.write(bytes.toString('base64', start, start + SLICE_BYTES), end, 'latin1');
  return end - offset;
}

/**
 * The files of one answer. Its JSON is built, translated and framed with a short marker for each,
 * and their base64 is written once, straight into the bytes that are sent.
 */
export class FilePlaceholders {
  #files: Buffer[] | null = null;

  /** What to put in the JSON for this file's base64. */
  add(bytes: Buffer): string {
    return `${MARK}:${(this.#files ??= []).push(bytes) - 1}`;
  }

  /** Replaces each marker with its file's base64, and releases the files. */
  fill(text: string): string | Buffer {
    const files = this.#files;
    if (!files) return bufferIfLarge(text);
    this.#files = null;
    const pieces = text
      .split(MARKER)
      .map((piece, index) => (index % 2 ? (files[Number(piece)] as Buffer) : piece));
    let length = 0;
    for (const piece of pieces)
      length += typeof piece === 'string' ? Buffer.byteLength(piece) : 4 * Math.ceil(piece.length / 3);
    const whole = Buffer.allocUnsafe(length);
    let offset = 0;
    for (const piece of pieces)
      offset += typeof piece === 'string' ? whole.write(piece, offset) : writeBase64(piece, whole, offset);
    return whole;
  }
}
