import type { WebSocket } from 'ws';
import { MB } from '../contract/limits.ts';
import { Channel, type ChannelOptions } from './channel.ts';
import { BATCH_BYTES, ProtocolError } from './frames.ts';

export const SOCKET_OPTIONS = { maxPayload: BATCH_BYTES, perMessageDeflate: false } as const;

/** The close code that tells a laptop that another connection has taken its handle. */
export const REPLACED = 4000;

/** More than flow control lets an honest peer leave unread. */
const UNREAD_BYTES = 128 * MB;

export function channelOver(socket: WebSocket, options: ChannelOptions): Channel {
  const channel = new Channel(
    {
      send(batch) {
        if (socket.bufferedAmount > UNREAD_BYTES) socket.terminate();
        else socket.send(batch);
      },
      // A frozen peer would never finish the closing handshake.
      close: () => socket.terminate(),
    },
    options,
  );
  socket.on('message', (batch: Buffer) => channel.receive(batch));
  socket.on('error', () => channel.close(new ProtocolError('the WebSocket failed')));
  socket.on('close', () => channel.close());
  return channel;
}
