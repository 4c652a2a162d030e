// Runs a multiplexer over a WebSocket.
import type { WebSocket } from 'ws';
import { MB } from '../../shared/limits.ts';
import { SECOND } from '../../shared/clock.ts';
import { Multiplexer, type MultiplexerOptions } from './multiplexer.ts';
import { BATCH_BYTES, ProtocolError } from './frames.ts';

export const SOCKET_OPTIONS = {
  maxPayload: BATCH_BYTES,
  perMessageDeflate: false,
  closeTimeout: 2 * SECOND,
} as const;

/** A peer that leaves this much unread is taken to be gone. */
const UNREAD_BYTES = 64 * MB;

export function multiplexerOver(socket: WebSocket, options: MultiplexerOptions): Multiplexer {
  const multiplexer = new Multiplexer(
    {
      send(batch) {
        if (socket.bufferedAmount > UNREAD_BYTES) socket.terminate();
        else socket.send(batch);
      },
      isClosing: () => socket.readyState !== socket.OPEN,
      close() {
        // A frozen peer would never finish a closing handshake, so none is begun here.
        if (socket.readyState !== socket.CLOSING) socket.terminate();
      },
    },
    options,
  );
  socket.on('message', (batch: Buffer) => multiplexer.receive(batch));
  socket.on('error', () => multiplexer.close(new ProtocolError('the WebSocket failed')));
  socket.on('close', () => multiplexer.close());
  return multiplexer;
}
