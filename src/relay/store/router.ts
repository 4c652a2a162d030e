// All that the relay asks of the network between its nodes. A relay on SQLite is a cluster of one.
import type { Transport } from '../../tunnel/transport/multiplexer.ts';
import type { RelayStore } from './store.ts';

/** For the node that holds a laptop's socket: there is new mail in `lane` or, with none, its handle has changed. */
export interface Notice {
  handle: string;
  lane?: string;
}

/** Takes what a wire delivers. */
export interface WireEnd {
  receive(batch: Buffer): void;
  close(): void;
}

export interface RouterEvents {
  /** Another node has opened a wire to this one. */
  wire(wire: Transport): WireEnd;
  notice(notice: Notice): void;
  /** Notices may have been missed, so every connection is to be compared with the store. */
  review(): void;
}

export interface Router {
  /** This node's id, new at each start. */
  readonly node: string;
  /** Makes this process a serving node. The operator's commands use a router without it. */
  serve(events: RouterEvents): Promise<void>;
  /** Returns at once. If there is no such node, or a message is lost, `end.close` is called later. */
  connect(node: string, end: WireEnd): Transport;
  /** True once the node has the notice, false if there is no such node. Rejects if it does not answer. */
  notify(node: string, notice: Notice): Promise<boolean>;
  /** Tells every node that this owner's laptop may be reachable again, or that their directory has changed. */
  announce(handle: string): void;
  /** Returns the function that stops listening. */
  listen(handle: string, listener: () => void): () => void;
  close(): Promise<void>;
}

export interface Cluster {
  store: RelayStore;
  router: Router;
}

export async function closeCluster({ store, router }: Cluster): Promise<void> {
  await store.close();
  await router.close();
}
