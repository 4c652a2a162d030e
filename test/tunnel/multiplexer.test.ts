import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { setImmediate as nextTick } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { KB, MB } from '../../src/shared/limits.ts';
import type { IncomingCall } from '../../src/tunnel/transport/calls.ts';
import { gather } from '../../src/tunnel/transport/bodies.ts';
import { Multiplexer } from '../../src/tunnel/transport/multiplexer.ts';
import { BATCH_BYTES, decodeFrames, ProtocolError } from '../../src/tunnel/transport/frames.ts';
import { pack, unpack } from '../../src/tunnel/pack.ts';
import { NO_BYTES } from '../../src/shared/bytes.ts';
import { eventually } from '../support/service.ts';
import { anyBatch, anyBytes, anyFrame, batchOf } from './arbitraries.ts';

const SEEDED = { seed: 5, numRuns: 500 };

const newReceiver = () => ({ send: vi.fn(), open: vi.fn(), write: vi.fn(), end: vi.fn(), abort: vi.fn() });

function joined(onCall: (request: unknown, call: IncomingCall) => unknown) {
  const batches: Buffer[] = [];
  const wireTo = (other: () => Multiplexer) => ({
    send(batch: Buffer) {
      batches.push(batch);
      setImmediate(() => other().receive(batch));
    },
    close: () => void setImmediate(() => other().close()),
  });
  const options = { mostCalls: 100, onCall: (request, call) => void onCall(request, call), onClose() {} };
  const near: Multiplexer = new Multiplexer(
    wireTo(() => far),
    { ...options, dialled: true },
  );
  const far: Multiplexer = new Multiplexer(
    wireTo(() => near),
    { ...options, dialled: false },
  );
  return { near, far, batches };
}

test('frames and packs come back as they went', async () => {
  await fc.assert(
    fc.property(fc.array(anyFrame), (frames) => {
      expect(decodeFrames(batchOf(frames))).toEqual(frames);
    }),
    SEEDED,
  );
  await fc.assert(
    fc.property(fc.array(anyBytes), (items) => {
      expect(unpack(pack(items))).toEqual(items);
    }),
    SEEDED,
  );
});

test('any bytes are frames or a protocol error', async () => {
  const parses = fc.property(anyBatch, (batch) => {
    try {
      decodeFrames(batch);
    } catch (error) {
      expect(error).toBeInstanceOf(ProtocolError);
    }
  });
  await fc.assert(parses, { ...SEEDED, numRuns: 3000 });
});

test('whatever a peer sends, the multiplexer never throws, and each call ends exactly once', async () => {
  const survives = fc.property(fc.array(anyBatch), (batches) => {
    const onClose = vi.fn();
    const onCall = (_request: unknown, call: IncomingCall) => void call.readBody(KB).catch(() => {});
    const multiplexer = new Multiplexer(
      { send() {}, close() {} },
      { dialled: true, mostCalls: 2, onCall, onClose },
    );
    const receivers = [newReceiver(), newReceiver()];
    multiplexer.call('small', NO_BYTES, receivers[0]);
    multiplexer.call('large', () => Readable.from([Buffer.alloc(KB)]), receivers[1]);
    for (const batch of batches) multiplexer.receive(batch);
    multiplexer.close();
    expect(onClose).toHaveBeenCalledOnce();
    for (const { send, end, abort } of receivers)
      expect([send, end, abort].flatMap((ending) => ending.mock.calls)).toHaveLength(1);
  });
  await fc.assert(survives, SEEDED);
});

test('calls of one event-loop tick travel as one message', async () => {
  const { near, batches } = joined((_request, call) => call.send(200, {}, 'ok'));
  const receiver = newReceiver();
  for (let index = 0; index < 64; index++) near.call(index, Buffer.alloc(300), receiver);
  await eventually(() => expect(receiver.send).toHaveBeenCalledTimes(64));
  expect(batches).toHaveLength(2);
});

test('a body is sent from where its reader says', async () => {
  const pieces = [randomBytes(40 * KB), randomBytes(40 * KB)];
  const read = Promise.withResolvers<Buffer>();
  const { near, batches } = joined((_request, call) => read.resolve(gather(call.streamBody(MB, 50 * KB))));
  near.call('resumed', () => Readable.from(pieces), newReceiver());
  expect((await read.promise).equals(pieces[1].subarray(10 * KB))).toBe(true);
  expect(Buffer.concat(batches).length).toBeLessThan(32 * KB);
});

test('a large body goes and comes back whole, and no further than its reader has taken', async () => {
  const body = randomBytes(3 * MB);
  const { near, batches } = joined(async (_request, call) =>
    call.send(200, {}, await call.readBody(body.length)),
  );
  const receiver = newReceiver();
  const received = () => Buffer.concat(receiver.write.mock.calls.map(([chunk]) => chunk));
  near.call('echo', body, receiver);
  await eventually(() => expect(received()).toHaveLength(256 * KB));
  for (let tick = 0; tick < 10; tick++) await nextTick();
  expect(received()).toHaveLength(256 * KB);

  for (const [, taken] of receiver.write.mock.calls) taken();
  receiver.write.mockImplementation((_chunk, taken) => taken());
  await eventually(() => expect(receiver.end).toHaveBeenCalled());
  expect(received().equals(body)).toBe(true);
  expect(Math.max(...batches.map((batch) => batch.length))).toBeLessThanOrEqual(BATCH_BYTES);
});

test('a body is refused unsent when over the limit, and part way when its reader says so', async () => {
  const failures: string[] = [];
  const { near, batches } = joined(async (limit, call) => {
    const read = call.readBody(limit as number, () => {
      throw new Error('no room');
    });
    await read.catch((error) => failures.push(error.message));
    call.send(413, {}, '');
  });
  const receiver = newReceiver();
  for (const limit of [MB, 8 * MB]) near.call(limit, Buffer.alloc(4 * MB), receiver);
  await eventually(() => expect(receiver.send).toHaveBeenCalledTimes(2));
  expect(failures.toSorted()).toEqual(['The request is over the limit of 1 MB.', 'no room']);
  expect(Buffer.concat(batches).length).toBeLessThan(MB);
  expect(near.closed).toBe(false);
});

test('the callee hears when a caller gives up, and when the multiplexer closes', async () => {
  const [arrived, gone] = [[], []];
  const { near } = joined((request, call) => {
    arrived.push(request);
    call.onGone(() => gone.push(request));
  });
  const receiver = newReceiver();
  near.call('dropped', NO_BYTES, receiver).abort();
  near.call('cut', NO_BYTES, receiver);
  await eventually(() => expect([arrived, gone]).toEqual([['dropped', 'cut'], ['dropped']]));
  near.close();
  await eventually(() => expect(gone).toEqual(['dropped', 'cut']));
  expect(receiver.abort).toHaveBeenCalledOnce();
});
