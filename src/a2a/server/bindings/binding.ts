import type { Codec } from '../../codecs/codec.ts';
import type { JsonText } from '../../codecs/json-text.ts';
import type { Result } from '../operation-types.ts';
import type { Framing } from '../error-responses.ts';
import type { OperationName } from '../operations.ts';
import type { RequestBody } from '../request-body.ts';

/** A request as an operation sees it, whichever binding carried it. */
export interface Invocation {
  operation: OperationName;
  codec: Codec;
  params: unknown;
}

/** One request's binding. `read` keeps what the response will need, such as a JSON-RPC id. */
export interface Binding extends Framing {
  read(body: RequestBody): Invocation;
  /** For a binding whose results are not A2A's. */
  respond?(result: Result): { status: number; body: JsonText };
}
