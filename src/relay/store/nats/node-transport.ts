// Ordered pipes between two nodes, over plain NATS messages. Those keep their order but can be lost, so each
// is numbered, and a gap closes the transport. A subject is `intray.wire.TO.FROM.SESSION.KIND.NUMBER`.
import { randomUUID } from 'node:crypto';
import type { Msg } from '@nats-io/transport-node';
import type { Transport } from '../../../tunnel/transport/multiplexer.ts';
import { NO_BYTES } from '../../../shared/bytes.ts';
import type { TransportReceiver } from '../router.ts';
import type { Connection } from './connection.ts';

const ROOT = 'intray.wire';

/** A `probe` carries nothing, and shows whether both ends are there and have missed nothing. */
type Kind = 'open' | 'data' | 'probe' | 'close';

interface Session {
  id: string;
  peer: string;
  sent: number;
  received: number;
  end?: TransportReceiver;
}

export class NodeTransports {
  readonly subject: string;
  readonly #connection: Connection;
  readonly #node: string;
  readonly #sessions = new Map<string, Session>();

  constructor(connection: Connection, node: string) {
    this.subject = `${ROOT}.${node}.>`;
    this.#connection = connection;
    this.#node = node;
  }

  connect(peer: string, end: TransportReceiver): Transport {
    const session = this.#begin(randomUUID(), peer);
    session.end = end;
    this.#send(session, 'open');
    return this.#transportOf(session);
  }

  receive({ subject, data }: Msg, accept: (transport: Transport) => TransportReceiver): void {
    const [peer = '', id = '', kind, number] = subject.split('.').slice(3);
    let session = this.#sessions.get(id);
    if (!session && kind === 'open') {
      session = this.#begin(id, peer);
      session.end = accept(this.#transportOf(session));
    }
    if (!session) {
      if (kind !== 'close') this.#publish({ id, peer, sent: 0, received: 0 }, 'close');
    } else if (kind === 'close') this.#lose(session);
    else if (Number(number) !== session.received++) this.#hangUp(session);
    else if (kind === 'data') session.end?.receive(Buffer.from(data.buffer, data.byteOffset, data.length));
  }

  probeAll(): void {
    for (const session of this.#sessions.values()) this.#send(session, 'probe');
  }

  closeAll(): void {
    for (const session of this.#sessions.values()) this.#hangUp(session);
  }

  #begin(id: string, peer: string): Session {
    const session = { id, peer, sent: 0, received: 0 };
    this.#sessions.set(id, session);
    return session;
  }

  #transportOf(session: Session): Transport {
    return {
      send: (batch) => this.#send(session, 'data', batch),
      close: () => {
        if (this.#sessions.delete(session.id)) this.#publish(session, 'close');
      },
    };
  }

  #send(session: Session, kind: Kind, batch?: Buffer): void {
    if (this.#sessions.has(session.id) && !this.#publish(session, kind, batch))
      queueMicrotask(() => this.#lose(session));
  }

  #publish(session: Session, kind: Kind, batch = NO_BYTES): boolean {
    const { client, isUp } = this.#connection;
    if (!isUp || client.isClosed()) return false;
    const { id, peer } = session;
    // When nobody takes a message, NATS tells its reply subject, and that reads here as the peer's close.
    const reply = kind === 'close' ? undefined : `${ROOT}.${this.#node}.${peer}.${id}.close.0`;
    client.publish(`${ROOT}.${peer}.${this.#node}.${id}.${kind}.${session.sent++}`, batch, { reply });
    return true;
  }

  #hangUp(session: Session): void {
    this.#publish(session, 'close');
    this.#lose(session);
  }

  #lose(session: Session): void {
    if (this.#sessions.delete(session.id)) session.end?.close();
  }
}
