// All that the relay asks of the network between its nodes. A relay on SQLite is a cluster of one.
import type { Transport } from '../../tunnel/transport/multiplexer.ts';
import type { RelayStore } from './store.ts';

/**
 * For the node that has a laptop's socket: `senderQueue` has new mail or, if that is absent, the handle's record
 * has changed.
 */
export interface Notification {
  handle: string;
  senderQueue?: string;
}

/** Takes what a transport delivers. */
export interface TransportReceiver {
  receive(batch: Buffer): void;
  close(): void;
}

export interface RouterEvents {
  /** Another node has opened a transport to this one. */
  transport(transport: Transport): TransportReceiver;
  notification(notification: Notification): void;
  /** Notifications may have been missed, so every session must be checked against the store. */
  review(): void;
}

export interface Router {
  /** This node's id, new at each start. */
  readonly node: string;
  /** Makes this process a serving node. The operator's commands use a router without it. */
  serve(events: RouterEvents): Promise<void>;
  /** Returns at once. If there is no such node, or a message is lost, `end.close` is called later. */
  connect(node: string, end: TransportReceiver): Transport;
  /** True once the node has the notification, false if there is no such node. Rejects if it does not answer. */
  notify(node: string, notification: Notification): Promise<boolean>;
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
