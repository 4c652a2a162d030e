import { MB } from '../shared/limits.ts';

/** What a relay's operator can set. These are the defaults. */
export const RELAY_LIMITS = {
  /** Held mail for one contact, or for all of an owner's anonymous callers together. */
  heldMessages: 10_000,
  heldBytes: 256 * MB,
  anonymousHeldMessages: 200,
  anonymousHeldBytes: 16 * MB,
  /** Held mail for all of an owner's contacts. */
  ownerHeldBytes: 1024 * MB,
  /** Sealed replicas of recent tasks: how many for one contact, and their size for one owner. */
  contactCopies: 1000,
  ownerCopyBytes: 128 * MB,
  /** Requests and streams open to one laptop. The relay handles any more as if the laptop were away. */
  ownerRequests: 4096,
  /** Large request bodies in memory on their way to one laptop, and to all. */
  ownerBodyBytes: 256 * MB,
  bodyBytes: 1024 * MB,
  /** The relay accepts no mail while its disk has less than this free, so that laptops can still collect theirs. */
  diskReserveBytes: 64 * MB,
};
export type RelayLimits = typeof RELAY_LIMITS;
