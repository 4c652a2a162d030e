import type { Front } from '../../a2a/backend.ts';
import type { RelayStatus } from '../../contract/relay.ts';
import type { Handlers } from '../../inbox/access/dispatch.ts';
import type { Inbox } from '../../inbox/inbox.ts';

export interface Uplink {
  /** Called once the endpoint listens. */
  start(): void;
  status: () => RelayStatus;
  handlers: Handlers<`relay.${string}` | 'doctor.run'>;
}

export function createUplink(_inbox: Inbox, _front: Front): Uplink {
  const status = {
    state: 'none',
    url: null,
    roundTripMs: null,
    problem: null,
    stopped: false,
    backlog: null,
    unpublished: 0,
  };
  return { start() {}, status: () => status } as Uplink;
}
