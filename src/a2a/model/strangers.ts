// What the laptop, the relay and the outbox agree on about callers with no key.
import type { Part } from './a2a-types.ts';

/** One source may use half of what all strangers share, so that it cannot shut the others out. 0 stays "no limit". */
export const shareOf = (limit: number): number => Math.ceil(limit / 2);

/** Marks the part of a status that carries a key for the stranger. */
export const KEY_OFFER = 'urn:intray:key-offer';

export function keyOfferPart(text: string): Part {
  return { text, metadata: { [KEY_OFFER]: true } };
}

export const keyInOffer = (text: string): string | undefined => /^Key: ([!-~]{1,256})$/m.exec(text)?.[1];
