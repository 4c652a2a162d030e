// The body of a call, whole or in pieces, and its limit.
import { IntrayError } from '../../shared/errors.ts';
import { formatBytes } from '../../shared/limits.ts';

/** Gives a body in pieces, and throws a `too_large` error as soon as it is known to pass the limit. */
export type StreamBody = (limitBytes: number) => AsyncIterable<Buffer>;

export type OutgoingBody = Buffer | StreamBody;

export function checkLimit(bytes: number, limitBytes: number): void {
  if (bytes > limitBytes)
    throw new IntrayError('too_large', `The request is over the limit of ${formatBytes(limitBytes)}.`);
}

export function withinLimit(body: Buffer, limitBytes: number): Buffer {
  checkLimit(body.length, limitBytes);
  return body;
}

/** `onProgress` gets the total so far. */
export async function gather(
  body: AsyncIterable<Buffer>,
  onProgress?: (receivedBytes: number) => void,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let received = 0;
  for await (const chunk of body) {
    received += chunk.length;
    onProgress?.(received);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, received);
}
