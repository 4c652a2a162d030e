import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** The network on the way to a relay, as a TCP proxy on loopback. It keeps no process alive. */
export async function startCable(to: string | (() => string)) {
  const sockets = new Set<Socket>();
  const parked: (() => void)[] = [];
  const stalled = { up: false, down: false };
  let isCut = false;
  let downBytesLeft = Infinity;
  let events = 0;
  let upLimit: { bytesLeft: number; onReached: () => void } | undefined;
  const held = new Set<Socket>();

  function carry(from: Socket, onto: Socket, way: keyof typeof stalled) {
    const pass = (step: () => void) => (stalled[way] ? parked.push(step) : step());
    sockets.add(from.setNoDelay().unref());
    from.on('error', () => {});
    from.on('data', (chunk) => {
      events++;
      pass(() => onto.write(chunk));
      if (way === 'down' && (downBytesLeft -= chunk.length) <= 0) stalled.down = true;
      if (way === 'down' || !upLimit || (upLimit.bytesLeft -= chunk.length) > 0) return;
      held.add(from.pause());
      onto.once('close', () => held.delete(from));
      upLimit.onReached();
      upLimit = undefined;
    });
    from.on('close', () => {
      events++;
      sockets.delete(from);
      pass(() => onto.destroySoon());
    });
  }

  const server = createServer((client) => {
    if (isCut) return void client.destroy();
    const relay = connect(Number(new URL(typeof to === 'string' ? to : to()).port), '127.0.0.1');
    carry(client, relay, 'up');
    carry(relay, client, 'down');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Drops every connection, with whatever was on its way, and refuses new ones. */
    cut() {
      isCut = true;
      parked.length = 0;
      for (const socket of sockets) socket.destroy();
    },
    /** Sockets stay open, and nothing crosses: both ways, or only `up` to the relay or `down` from it. */
    stall(way?: 'up' | 'down') {
      stalled.up = way !== 'down';
      stalled.down = way !== 'up';
    },
    /** Stalls the way down once this many more bytes have come from the relay. */
    stallAfter(bytes: number) {
      downBytesLeft = bytes;
    },
    /** Stops reading the socket that brings the last of this many bytes up, so that its sender has to wait. */
    holdUpAfter: (bytesLeft: number) =>
      new Promise<void>((onReached) => (upLimit = { bytesLeft, onReached })),
    /** How many of those are still open at the far end. */
    heldSockets: () => held.size,
    /** Rises whenever bytes come or a socket closes. */
    activity: () => events,
    close: () => void server.close(),
    mend() {
      downBytesLeft = Infinity;
      for (const socket of held) socket.resume();
      isCut = stalled.up = stalled.down = false;
      for (const step of parked.splice(0)) step();
    },
  };
}
