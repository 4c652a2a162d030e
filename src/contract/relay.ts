import { z } from 'zod';
import { nothing, procedure } from './procedure.ts';

/** What another copy of this inbox has done. Both are null where the relay cannot tell. */
export interface Behind {
  /** When the other copy took the address, by the relay's clock. */
  since: number | null;
  /** How many messages have gone there since. */
  received: number | null;
}

export interface RelayStatus {
  state: 'none' | 'connecting' | 'connected';
  url: string | null;
  /** The latest heartbeat's round trip. */
  roundTripMs: number | null;
  /** Why it is not connected, in words for the owner. */
  problem: string | null;
  /** This inbox takes no mail, because it is behind. `problem` says why. */
  stopped: boolean;
  behind: Behind | null;
  /** The relay answered and turned this inbox away, as it does a suspended handle. `problem` says why. */
  refused: boolean;
  /** Not connected for longer than the short wait: webhooks and responders go on, and nothing expires. */
  outOfReach: boolean;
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
  /** The command that fixes it, for a terminal. */
  hint?: string;
}

const pasted = z.string().trim().min(1).max(4096);

export const relayProcedures = {
  /** `url` is an invitation's link, or the relay's address. */
  'relay.connect': procedure(
    'owner',
    z.object({ url: pasted, invite: pasted.optional() }),
  ).returns<RelayStatus>(),
  /** Collects held mail first. `force` leaves a relay that cannot be reached. */
  'relay.leave': procedure('owner', z.object({ force: z.boolean().default(false) })).returns<RelayStatus>(),
  /** Gives an inbox that is behind its address. `recovered` counts tasks, and is null if it was not behind. */
  'relay.resume': procedure('owner', nothing).returns<{ recovered: number | null }>(),
  'relay.reconnect': procedure('owner', nothing).returns(),
  /** Includes a self-test through the public address. */
  'doctor.run': procedure('owner', nothing).returns<Check[]>(),
};
