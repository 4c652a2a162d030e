import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { type Msg, RequestError, type Subscription } from '@nats-io/transport-node';
import { SECOND } from '../../../shared/clock.ts';
import type { Transport } from '../../../tunnel/transport/multiplexer.ts';
import { storeUnavailable } from '../store.ts';
import type { Notification, Router, RouterEvents, TransportReceiver } from '../router.ts';
import { type Connection, REQUEST_MS } from './connection.ts';
import { NodeTransports } from './node-transport.ts';

const NOTIFICATIONS = 'intray.notice.';
const ANNOUNCEMENTS = 'intray.announce.';
const ELECTIONS = '$JS.EVENT.ADVISORY.STREAM.LEADER_ELECTED.*';
/** Long enough for a new leader to catch up, and for the other servers to learn of this node again. */
const SETTLE_MS = SECOND;

export class NatsRouter implements Router {
  readonly node = randomUUID();
  readonly #connection: Connection;
  readonly #release: () => Promise<void>;
  readonly #transports: NodeTransports;
  readonly #announcements = new EventEmitter().setMaxListeners(0);
  readonly #subscriptions: Subscription[];
  #events: RouterEvents | undefined;
  #settling: NodeJS.Timeout | undefined;
  #isClosed = false;

  /** It subscribes now, well before it serves, since the other servers take a moment to learn of that. */
  constructor(connection: Connection, release: () => Promise<void>) {
    this.#connection = connection;
    this.#release = release;
    this.#transports = new NodeTransports(connection, this.node);
    const handlers: Record<string, (message: Msg, events: RouterEvents) => void> = {
      [this.#transports.subject]: (message, events) =>
        this.#transports.receive(message, (transport) => events.transport(transport)),
      [NOTIFICATIONS + this.node](message, events) {
        const [handle = '', senderQueue] = message.string().split(' ');
        events.notification({ handle, senderQueue });
        message.respond();
      },
      [`${ANNOUNCEMENTS}*`]: ({ subject }) => this.#announcements.emit(subject),
      // Around an election, a read can miss the latest writes.
      [ELECTIONS]: ({ subject }) => subject.includes('.INTRAY_') && this.#reviewSoon(),
    };
    this.#subscriptions = Object.entries(handlers).map(([subject, handle]) =>
      connection.client.subscribe(subject, {
        callback: (error, message) => {
          if (!error && this.#events) handle(message, this.#events);
        },
      }),
    );
  }

  async serve(events: RouterEvents): Promise<void> {
    this.#events = events;
    this.#connection.onEvent = (event) =>
      event === 'lost' ? this.#transports.closeAll() : this.#reviewSoon();
  }

  connect(node: string, end: TransportReceiver): Transport {
    return this.#transports.connect(node, end);
  }

  async notify(node: string, { handle, senderQueue }: Notification): Promise<boolean> {
    const { client, isUp } = this.#connection;
    if (!isUp) throw storeUnavailable();
    try {
      await client.request(NOTIFICATIONS + node, senderQueue ? `${handle} ${senderQueue}` : handle, {
        timeout: REQUEST_MS,
      });
      return true;
    } catch (error) {
      // It has stopped, or is cut off and will review its laptops when it is back.
      if (error instanceof RequestError && error.isNoResponders()) return false;
      throw storeUnavailable();
    }
  }

  announce(handle: string): void {
    if (!this.#isClosed) this.#connection.client.publish(ANNOUNCEMENTS + handle);
  }

  listen(handle: string, listener: () => void): () => void {
    this.#announcements.on(ANNOUNCEMENTS + handle, listener);
    return () => this.#announcements.off(ANNOUNCEMENTS + handle, listener);
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#connection.onEvent = undefined;
    clearTimeout(this.#settling);
    for (const subscription of this.#subscriptions) subscription.unsubscribe();
    this.#transports.closeAll();
    // An operator's command ends right after its announcement.
    if (this.#connection.isUp) await this.#connection.client.flush().catch(() => {});
    await this.#release();
  }

  #reviewSoon(): void {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#transports.probeAll();
      this.#events?.review();
      for (const subject of this.#announcements.eventNames()) this.#announcements.emit(subject);
    }, SETTLE_MS);
  }
}
