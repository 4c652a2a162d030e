import { z } from 'zod';
import { MB } from '../shared/limits.ts';
import { baseUrl } from './names.ts';
import { id, nothing, procedure } from './procedure.ts';

/** What a relay's operator can set. These are the defaults. */
export const RELAY_LIMITS = {
  /** Held mail for one contact, or for all of an owner's anonymous callers together. */
  heldMessages: 10_000,
  heldBytes: 256 * MB,
  anonymousHeldMessages: 200,
  anonymousHeldBytes: 16 * MB,
  /** Held mail for all of an owner's contacts. */
  ownerHeldBytes: 1024 * MB,
  /** Encrypted replicas of recent tasks. */
  contactCopies: 1000,
  ownerCopyBytes: 128 * MB,
  /** Requests and streams open to one laptop. The relay handles any more as if the laptop were offline. */
  ownerRequests: 4096,
  /** Large request bodies in memory on their way to one laptop, and to all. */
  ownerBodyBytes: 256 * MB,
  bodyBytes: 1024 * MB,
  /** The relay accepts no mail while its disk has less than this free, so that laptops can still collect theirs. */
  diskReserveBytes: 64 * MB,
};
export type RelayLimits = typeof RELAY_LIMITS;

export interface RelayStatus {
  state: 'none' | 'connecting' | 'connected';
  url: string | null;
  /** The latest heartbeat's round trip. */
  roundTripMs: number | null;
  /** Why it is not connected, in words for the owner. */
  problem: string | null;
  /** Dialling has stopped for good, such as after a restore on another laptop. `problem` says why. */
  stopped: boolean;
  /** Held mail that is being collected. */
  backlog: { done: number; total: number } | null;
  /** Changes that the relay has yet to confirm; 0 means that it has the latest replies. */
  unpublished: number;
}

export interface Check {
  name: string;
  ok: boolean;
  /** What the check found and, if it failed, how to fix it. */
  detail: string;
}

export const relayProcedures = {
  'relay.connect': procedure(
    'owner',
    z.object({ url: baseUrl, invite: id.optional() }),
  ).returns<RelayStatus>(),
  /** Collects held mail first. `force` leaves a relay that cannot be reached. */
  'relay.leave': procedure('owner', z.object({ force: z.boolean().default(false) })).returns<RelayStatus>(),
  'relay.reconnect': procedure('owner', nothing).returns(),
  /** Includes a self-test through the public address. */
  'doctor.run': procedure('owner', nothing).returns<Check[]>(),
};
