// Calls whose answer is one JSON value or an error.
import { z } from 'zod';
import { MB } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { ResponseReceiver } from './calls.ts';
import type { OutgoingBody } from './bodies.ts';
import type { Multiplexer } from './multiplexer.ts';
import { NO_BYTES } from '../../shared/bytes.ts';
import type { LaptopCall, RelayCall } from '../protocol.ts';

const ANSWER_BYTES = MB;
const ERROR_STATUS = 400;

const rpcError = z.object({
  code: z
    .enum(['unauthenticated', 'forbidden', 'conflict', 'not_found', 'too_large', 'unavailable'])
    .catch('unavailable'),
  message: z.string().max(1000),
});

export async function rpcCall<Answer>(
  multiplexer: Multiplexer,
  request: RelayCall | LaptopCall,
  answer: z.ZodType<Answer>,
  body: OutgoingBody = NO_BYTES,
): Promise<Answer> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const chunks: Buffer[] = [];
  let size = 0;
  let isError = false;
  const receiver: ResponseReceiver = {
    send(status, headers, whole) {
      receiver.open(status, headers);
      receiver.write(whole);
      receiver.end();
    },
    open: (status) => void (isError = status === ERROR_STATUS),
    write(chunk, taken) {
      chunks.push(Buffer.from(chunk));
      size += chunk.length;
      if (size > ANSWER_BYTES) multiplexer.close();
      taken?.();
      return 0;
    },
    end: resolve,
    abort: () => reject(new IntrayError('unavailable', 'The connection was lost.')),
  };
  multiplexer.call(request, body, receiver);
  await promise;
  const value: unknown = JSON.parse(Buffer.concat(chunks).toString());
  if (isError) throw IntrayError.fromJSON(rpcError.parse(value));
  return answer.parse(value);
}

/** Answers with the result of `work`. Only an `IntrayError` is sent to the peer; any other error goes to `onFault`. */
export async function rpcRespond(
  receiver: ResponseReceiver,
  work: Promise<unknown>,
  onFault: (error: unknown) => void,
): Promise<void> {
  try {
    receiver.send(200, {}, JSON.stringify((await work) ?? null));
  } catch (error) {
    if (!(error instanceof IntrayError)) onFault(error);
    const sent =
      error instanceof IntrayError ? error : new IntrayError('unavailable', 'The other end had a fault.');
    receiver.send(ERROR_STATUS, {}, JSON.stringify(sent));
  }
}
