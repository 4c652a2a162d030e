import { z } from 'zod';
import { jsonBytes, NO_BYTES, pack, unpack } from './transport/frames.ts';
import type { KeyPair } from './keys.ts';
import { requestHead } from './protocol.ts';
import { seal, unseal } from './sealing.ts';

const LABEL = 'intray letter';

const envelope = z.object({
  format: z.literal([1, 2]),
  /** Random. The laptop applies each id once, and the relay keeps this request's pending change until a published task replica lists the id. */
  id: z.string(),
  agentId: z.string(),
  contactId: z.string(),
  taskId: z.string(),
  request: requestHead,
});

/** A request that the relay acknowledged while the laptop was away. */
export type HeldRequest = z.infer<typeof envelope> & { body: Buffer };

export function sealHeldRequest(laptopKey: string, { body, ...rest }: HeldRequest): Buffer {
  return seal(laptopKey, pack([jsonBytes(rest), body]), LABEL);
}

export function unsealHeldRequest(pair: KeyPair, sealed: Buffer): HeldRequest {
  const [json = NO_BYTES, body = NO_BYTES] = unpack(unseal(pair, sealed, LABEL));
  return { ...envelope.parse(JSON.parse(json.toString())), body };
}
