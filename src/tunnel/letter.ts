import { z } from 'zod';
import { jsonBytes, NO_BYTES, pack, unpack } from './frames.ts';
import type { KeyPair } from './keys.ts';
import { requestHead } from './protocol.ts';
import { seal, unseal } from './sealing.ts';

const LABEL = 'intray letter';

const cover = z.object({
  format: z.literal(1),
  /** Random. The relay keeps its note of this letter until a published copy names the id. */
  id: z.string(),
  agentId: z.string(),
  contactId: z.string(),
  taskId: z.string(),
  request: requestHead,
});

/** A request that the relay acknowledged while the laptop was away. */
export type Letter = z.infer<typeof cover> & { body: Buffer };

export function sealLetter(laptopKey: string, { body, ...rest }: Letter): Buffer {
  return seal(laptopKey, pack([jsonBytes(rest), body]), LABEL);
}

export function unsealLetter(pair: KeyPair, sealed: Buffer): Letter {
  const [json = NO_BYTES, body = NO_BYTES] = unpack(unseal(pair, sealed, LABEL));
  return { ...cover.parse(JSON.parse(json.toString())), body };
}
