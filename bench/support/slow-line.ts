import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

const PACKET_BYTES = 1460;

/** A TCP proxy on loopback with a rate each way, a delay, and a buffer that never drops. It starts at full speed. */
export async function startSlowLine(to: string) {
  const sockets = new Set<Socket>();
  let isCut = false;
  const drop = () => sockets.forEach((socket) => socket.destroy());
  const line = { bitsPerSecond: Infinity, roundTripMs: 0 };

  function carry(from: Socket, onto: Socket) {
    const packets: { at: number; bytes: Buffer }[] = [];
    let freeAt = 0;
    function deliver() {
      while (packets[0]?.at <= performance.now()) onto.write(packets.shift().bytes);
      if (packets.length > 0 && !onto.destroyed)
        setTimeout(deliver, Math.max(packets[0].at - performance.now(), 0)).unref();
    }
    sockets.add(from.setNoDelay().unref());
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      onto.destroy();
    });
    from.on('data', (chunk: Buffer) => {
      const wasEmpty = packets.length === 0;
      for (let at = 0; at < chunk.length; at += PACKET_BYTES) {
        const bytes = chunk.subarray(at, at + PACKET_BYTES);
        freeAt = Math.max(freeAt, performance.now()) + (bytes.length * 8000) / line.bitsPerSecond;
        packets.push({ at: freeAt + line.roundTripMs / 2, bytes });
      }
      if (wasEmpty) deliver();
    });
  }

  const server = createServer((client) => {
    if (isCut) return void client.destroy();
    const far = connect(Number(new URL(to).port), '127.0.0.1');
    carry(client, far);
    carry(far, client);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    set: (bitsPerSecond: number, roundTripMs: number) =>
      void Object.assign(line, { bitsPerSecond, roundTripMs }),
    /** Drops every connection, with whatever was on its way. */
    drop,
    /** The same, and refuses new ones until it is mended. */
    cut() {
      isCut = true;
      drop();
    },
    mend: () => void (isCut = false),
  };
}
