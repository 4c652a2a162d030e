import { z } from 'zod';
import { pack, unpack } from './pack.ts';
import { jsonBytes, NO_BYTES } from '../shared/bytes.ts';
import type { KeyPair } from './keys.ts';
import { requestHead } from './protocol.ts';
import { boxUnsealer, type SealBox, unseal } from './sealing.ts';

/** Held mail is sealed under this label, so it must never change. */
const LABEL = 'intray letter';
/** Leads a request of format 2. One of format 1 begins with a random public key. */
const FORMAT_2 = Buffer.from('intray\x00\x02');

const envelope = z.object({
  format: z.literal([1, 2]),
  /** Random. The laptop applies each id once, and the relay keeps this request's pending change until a published task replica lists the id. */
  id: z.string(),
  agentId: z.string(),
  contactId: z.string(),
  taskId: z.string(),
  request: requestHead,
  /** Set when the body is not in the request itself, but follows it in chunks that are sealed under this key. */
  chunkKey: z.base64url().optional(),
});

/** A request that the relay acknowledged while the laptop was away. */
export type HeldRequest = z.infer<typeof envelope> & { body: Buffer };

/** `sealBox` must seal to the laptop. */
export function sealHeldRequest(sealBox: SealBox, { body, ...rest }: Omit<HeldRequest, 'format'>): Buffer {
  return Buffer.concat([FORMAT_2, sealBox(pack([jsonBytes({ format: 2, ...rest }), body]), LABEL)]);
}

/** The function throws for a request that is damaged. */
export function heldRequestUnsealer(pair: KeyPair): (sealed: Buffer) => HeldRequest {
  const unsealBox = boxUnsealer(pair);
  return (sealed) => {
    const plain = sealed.subarray(0, FORMAT_2.length).equals(FORMAT_2)
      ? unsealBox(sealed.subarray(FORMAT_2.length), LABEL)
      : unseal(pair, sealed, LABEL);
    const [json = NO_BYTES, body = NO_BYTES] = unpack(plain ?? NO_BYTES);
    return { ...envelope.parse(JSON.parse(json.toString())), body };
  };
}
