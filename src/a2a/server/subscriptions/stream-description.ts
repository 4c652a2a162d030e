// What a laptop tells its relay about an event stream, so that the relay can continue it without reading its events.
import { z } from 'zod';
import type { Codec } from '../../codecs/codec.ts';
import { JsonNumber, readJson } from '../../../shared/json.ts';
import { type TaskSnapshot, TASK_STATES } from '../../model/a2a-types.ts';
import type { Framing } from '../error-responses.ts';

const description = z.object({
  taskId: z.uuid(),
  /** The state in the stream's first event. */
  state: z.enum(TASK_STATES),
  version: z.enum(['1.0', '0.3']),
  /** Null in HTTP+JSON, whose events have no envelope. */
  envelope: z
    .object({ id: z.union([z.string(), z.number(), z.instanceof(JsonNumber), z.null()]) })
    .nullable(),
});
export type StreamDescription = z.infer<typeof description>;

export function describeStream({ id, state }: TaskSnapshot, { version }: Codec, framing: Framing): string {
  return `{"taskId":"${id}","state":"${state}","version":"${version}","envelope":${framing.result('null')}}`;
}

export function readStreamDescription(json: string): StreamDescription {
  return description.parse(readJson(json));
}
