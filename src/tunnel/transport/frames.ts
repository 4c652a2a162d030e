// A frame is: type (1 byte), call id (4), head length (2), body length (2), head (JSON), body.
// One WebSocket or NATS message carries any number of whole frames. See docs/tunnel.md.
import { z } from 'zod';
import { KB } from '../../shared/limits.ts';
import { NO_BYTES } from '../../shared/bytes.ts';

/** The largest frame body. On a slow line, the pacer sends smaller ones. */
export const CHUNK_BYTES = 32 * KB;
/** The largest message of frames. */
export const BATCH_BYTES = 160 * KB;

const PREFIX_BYTES = 9;

/** The header of an answer that describes its event stream. The relay does not pass it on. */
export const STREAM_HEADER = 'intray-stream';

export const headerMap = z.record(z.string(), z.string().optional());

/** `more` says that the body is not in this frame, and comes as `data` frames up to an `end`. */
const HEADS = {
  call: z.object({ more: z.boolean(), what: z.unknown() }),
  /** The callee asks for a body that did not fit in the call. It has the bytes before `from` already. */
  want: z.object({ limit: z.int().min(0), from: z.int().min(0).optional() }),
  /** The caller could not read that body. */
  unreadable: z.object({ code: z.enum(['too_large', 'unavailable']), message: z.string() }),
  answer: z.object({ more: z.boolean(), status: z.int().min(200).max(599), headers: headerMap }),
  data: z.undefined(),
  end: z.undefined(),
  credit: z.object({ bytes: z.int().min(1) }),
  abort: z.undefined(),
  ping: z.undefined(),
  pong: z.undefined(),
  /** This many more bytes of `data` have crossed the line, whether or not their readers have taken them. */
  received: z.object({ bytes: z.int().min(1) }),
};

type FrameType = keyof typeof HEADS;
export type Frame = {
  [Type in FrameType]: { type: Type; id: number; head?: unknown; body?: Buffer } & (undefined extends z.infer<
    (typeof HEADS)[Type]
  >
    ? unknown
    : { head: z.infer<(typeof HEADS)[Type]> });
}[FrameType];

/** The first byte of a frame. These numbers are the protocol: never change or reuse one. */
const FRAME_NUMBERS: Record<FrameType, number> = {
  call: 0,
  want: 1,
  unreadable: 2,
  answer: 3,
  data: 4,
  end: 5,
  credit: 6,
  abort: 7,
  ping: 8,
  pong: 9,
  received: 10,
};
const FRAME_TYPES = new Map(
  Object.entries(FRAME_NUMBERS).map(([type, number]) => [number, type as FrameType]),
);

/** The peer broke the protocol. The message never quotes what it sent. */
export class ProtocolError extends Error {}

export function encodeFrame({ type, id, head, body = NO_BYTES }: Frame): Buffer {
  const json = head === undefined ? '' : JSON.stringify(head);
  const headBytes = Buffer.byteLength(json);
  const bytes = Buffer.allocUnsafe(PREFIX_BYTES + headBytes + body.length);
  bytes.writeUInt8(FRAME_NUMBERS[type], 0);
  bytes.writeUInt32BE(id, 1);
  bytes.writeUInt16BE(headBytes, 5);
  bytes.writeUInt16BE(body.length, 7);
  bytes.write(json, PREFIX_BYTES);
  bytes.set(body, PREFIX_BYTES + headBytes);
  return bytes;
}

function decodeHead(type: FrameType, json: string): unknown {
  try {
    return HEADS[type].parse(json === '' ? undefined : JSON.parse(json));
  } catch {
    throw new ProtocolError(`a ${type} frame has a bad head`);
  }
}

/** Throws a `ProtocolError`, and nothing else. */
export function decodeFrames(batch: Buffer): Frame[] {
  const frames: Frame[] = [];
  for (let at = 0; at < batch.length;) {
    const headAt = at + PREFIX_BYTES;
    if (headAt > batch.length) throw new ProtocolError('a frame is cut short');
    const type = FRAME_TYPES.get(batch.readUInt8(at));
    const bodyAt = headAt + batch.readUInt16BE(at + 5);
    const end = bodyAt + batch.readUInt16BE(at + 7);
    if (!type) throw new ProtocolError('a frame has an unknown type');
    if (end > batch.length) throw new ProtocolError('a frame is cut short');
    if (end - bodyAt > CHUNK_BYTES) throw new ProtocolError('a frame is too large');
    const head = decodeHead(type, batch.toString('utf8', headAt, bodyAt));
    frames.push({ type, id: batch.readUInt32BE(at + 1), head, body: batch.subarray(bodyAt, end) } as Frame);
    at = end;
  }
  return frames;
}
