import * as fc from 'fast-check';
import { encodeFrame, type Frame } from '../../src/tunnel/transport/frames.ts';

export const anyBytes = fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes));

const frameOf = (type: Frame['type'], head: fc.Arbitrary<unknown> = fc.constant(undefined)) =>
  fc.record({ type: fc.constant(type), id: fc.nat(4), head, body: anyBytes }) as fc.Arbitrary<Frame>;

const anyWhat = fc.oneof(
  fc.string(),
  fc.record({
    op: fc.constantFrom('hello', 'directory', 'copies', 'mail'),
    serial: fc.nat(),
    reset: fc.boolean(),
  }),
);

/** Each is well formed, and makes no sense with the others. */
export const anyFrame = fc.oneof(
  frameOf('call', fc.record({ more: fc.boolean(), what: anyWhat })),
  frameOf('want', fc.record({ limit: fc.nat() })),
  frameOf('unreadable', fc.record({ code: fc.constant('too_large'), message: fc.string() })),
  frameOf(
    'answer',
    fc.record({
      more: fc.boolean(),
      status: fc.integer({ min: 200, max: 599 }),
      headers: fc.record({ etag: fc.string({ unit: 'binary' }) }),
    }),
  ),
  frameOf('credit', fc.record({ bytes: fc.integer({ min: 1 }) })),
  frameOf('received', fc.record({ bytes: fc.integer({ min: 1 }) })),
  ...(['data', 'end', 'abort', 'ping', 'pong'] as const).map((type) => frameOf(type)),
);

export const batchOf = (frames: Frame[]) => Buffer.concat(frames.map(encodeFrame));

const wellFormed = fc.array(anyFrame, { minLength: 1 }).map(batchOf);

export const anyBatch = fc.oneof(
  anyBytes,
  wellFormed,
  fc.tuple(wellFormed, fc.nat()).map(([batch, at]) => batch.subarray(0, at % batch.length)),
  fc
    .tuple(wellFormed, fc.nat(), fc.nat(255))
    .map(([batch, at, byte]) => Buffer.from(batch.with(at % batch.length, byte))),
);
