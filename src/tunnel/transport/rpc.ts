// Calls whose answer is one JSON value or a refusal.
import { z } from 'zod';
import { MB } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Sink } from './calls.ts';
import type { Multiplexer } from './multiplexer.ts';
import { NO_BYTES } from './frames.ts';
import type { LaptopCall, RelayCall } from '../protocol.ts';

const ANSWER_BYTES = MB;
const REFUSED = 400;

const refusal = z.object({
  code: z
    .enum(['unauthenticated', 'forbidden', 'conflict', 'not_found', 'too_large', 'unavailable'])
    .catch('unavailable'),
  message: z.string().max(1000),
});

export async function rpcCall<Answer>(
  channel: Multiplexer,
  what: RelayCall | LaptopCall,
  answer: z.ZodType<Answer>,
  body = NO_BYTES,
): Promise<Answer> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const chunks: Buffer[] = [];
  let size = 0;
  let refused = false;
  const sink: Sink = {
    send(status, headers, whole) {
      sink.open(status, headers);
      sink.write(whole);
      sink.end();
    },
    open: (status) => void (refused = status === REFUSED),
    write(chunk, taken) {
      chunks.push(Buffer.from(chunk));
      size += chunk.length;
      if (size > ANSWER_BYTES) channel.close();
      taken?.();
      return 0;
    },
    end: resolve,
    abort: () => reject(new IntrayError('unavailable', 'The connection was lost.')),
  };
  channel.call(what, body, sink);
  await promise;
  const value: unknown = JSON.parse(Buffer.concat(chunks).toString());
  if (refused) throw IntrayError.fromJSON(refusal.parse(value));
  return answer.parse(value);
}

/** Answers with what `work` gives. Any error but a refusal goes to `onFault`, and stays on this side. */
export async function rpcRespond(
  sink: Sink,
  work: Promise<unknown>,
  onFault: (error: unknown) => void,
): Promise<void> {
  try {
    sink.send(200, {}, JSON.stringify((await work) ?? null));
  } catch (error) {
    if (!(error instanceof IntrayError)) onFault(error);
    const told =
      error instanceof IntrayError ? error : new IntrayError('unavailable', 'The other end had a fault.');
    sink.send(REFUSED, {}, JSON.stringify(told));
  }
}
