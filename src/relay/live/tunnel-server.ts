// Accepts laptops' WebSockets, and runs the handshake in which a laptop proves that it owns a handle.
import { randomBytes } from 'node:crypto';
import { type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { type WebSocket, WebSocketServer } from 'ws';
import { KB } from '../../shared/limits.ts';
import { isLoopback } from '../../shared/loopback.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import { rpcRespond } from '../../tunnel/transport/rpc.ts';
import type { IncomingCall } from '../../tunnel/transport/calls.ts';
import { ProtocolError } from '../../tunnel/transport/frames.ts';
import {
  HEARTBEAT_MS,
  type RelayToken,
  type Hello,
  type HelloAnswer,
  isSigned,
  type RelayCall,
  relayCall,
  TUNNEL_PATH,
  TUNNEL_VERSION,
} from '../../tunnel/protocol.ts';
import { multiplexerOver, SOCKET_OPTIONS } from '../../tunnel/transport/websocket.ts';
import { publishedSerial } from '../away/records.ts';
import type { RelayContext } from '../context.ts';
import type { Connection, LaptopSession } from './laptop-session.ts';

const HELLO_MS = 15 * SECOND;
const HELLO_BYTES = 8 * KB;
const QUIET_MS = 3 * HEARTBEAT_MS;
const CALLS_AT_ONCE = 16;

export interface Sessions {
  open(connection: Connection, hello: Hello): Promise<LaptopSession | { held: RelayToken[] }>;
  closed(session: LaptopSession): void;
}

function rejectUpgrade(socket: Socket, status: number, error: IntrayError): void {
  const body = JSON.stringify({ error });
  const headers = `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\nconnection: close`;
  socket.on('error', () => {});
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`, () =>
    socket.destroy(),
  );
}

function versionError(theirs: number): IntrayError {
  const hint =
    theirs > TUNNEL_VERSION ? "Ask the relay's operator to update it." : 'Update Intray on this computer.';
  return new IntrayError(
    'version_not_supported',
    `The relay speaks tunnel version ${TUNNEL_VERSION}, and this Intray speaks ${theirs}. ${hint}`,
  );
}

function checkProof({ publicUrl }: RelayContext, hello: Hello, challenge: string): void {
  if (!isSigned(hello, challenge))
    throw new IntrayError('unauthenticated', 'The proof of identity is not valid.');
  const { hostname } = new URL(publicUrl());
  if (hello.host === hostname || isLoopback(hello.host)) return;
  throw new IntrayError(
    'forbidden',
    isLoopback(hostname)
      ? `This relay has no public address. Its operator must start it with --public-url https://${hello.host}.`
      : `This relay's address is ${publicUrl()}. Connect to that.`,
  );
}

/** Returns the function that closes it. */
function serveSocket(context: RelayContext, sessions: Sessions, socket: WebSocket, raw: Socket): () => void {
  const { clock, log, store, limits } = context;
  const bytesAtStart = raw.bytesRead;
  const challenge = randomBytes(24).toString('base64url');
  let isGreeted = false;
  let session: LaptopSession | undefined;

  async function answer(request: RelayCall, call: IncomingCall): Promise<unknown> {
    if (session) return session.answer(request, call);
    if (request.op === 'challenge') return challenge;
    if (request.op !== 'hello' || isGreeted)
      throw new IntrayError('unauthenticated', 'Say hello first, and once.');
    isGreeted = true;
    checkProof(context, request, challenge);
    const baseUrl = context.baseUrlOf(request.handle);
    const opened = await sessions.open(connection, request);
    if ('held' in opened) {
      isGreeted = false;
      return { baseUrl, ...opened } satisfies HelloAnswer;
    }
    session = opened;
    if (multiplexer.closed) sessions.closed(session);
    else expectMore(QUIET_MS);
    const { contactCopies, ownerCopyBytes } = limits;
    const published = await publishedSerial(store, session.record);
    return { baseUrl, now: clock.now(), published, contactCopies, ownerCopyBytes } satisfies HelloAnswer;
  }

  let cancelTimer = clock.after(HELLO_MS, () => multiplexer.close());
  function expectMore(withinMs: number): void {
    const heard = raw.bytesRead;
    cancelTimer();
    cancelTimer = clock.after(withinMs, () =>
      raw.bytesRead === heard ? multiplexer.close() : expectMore(withinMs),
    );
  }

  const multiplexer = multiplexerOver(socket, {
    dialled: false,
    mostCalls: CALLS_AT_ONCE,
    onCall: (request, call) =>
      void rpcRespond(call, answer(relayCall.parse(request), call), (error) =>
        log.warn({ handle: session?.handle, err: error }, "a laptop's call failed"),
      ),
    onHeard() {
      if (session) session.hear();
      else if (raw.bytesRead - bytesAtStart > HELLO_BYTES)
        throw new ProtocolError('too much came before hello');
    },
    onClose(fault) {
      cancelTimer();
      if (fault)
        log.warn({ handle: session?.handle, cause: fault.message }, 'a peer broke the tunnel protocol');
      if (session) sessions.closed(session);
    },
  });
  const connection: Connection = { multiplexer, bytesRead: () => raw.bytesRead };
  return () => multiplexer.close();
}

export interface TunnelServer {
  attach(server: Server): void;
  close(): void;
}

const urlOf = ({ url = '' }: IncomingMessage): URL | null => URL.parse(url, 'http://relay');
const isForTunnel = (request: IncomingMessage): boolean => urlOf(request)?.pathname === TUNNEL_PATH;

export function createTunnelServer(context: RelayContext, sessions: Sessions): TunnelServer {
  const sockets = new WebSocketServer({ ...SOCKET_OPTIONS, noServer: true, clientTracking: false });
  const closers = new Set<() => void>();

  function accept(socket: WebSocket, { socket: raw }: IncomingMessage): void {
    const close = serveSocket(context, sessions, socket, raw);
    closers.add(close);
    socket.on('close', () => closers.delete(close));
  }

  function upgrade(request: IncomingMessage, raw: Socket, head: Buffer): void {
    const version = Number(urlOf(request)?.searchParams.get('version')) || 0;
    if (!isForTunnel(request))
      rejectUpgrade(raw, 404, new IntrayError('not_found', 'There is no tunnel here.'));
    else if (version !== TUNNEL_VERSION) rejectUpgrade(raw, 426, versionError(version));
    else sockets.handleUpgrade(request, raw, head, accept);
  }

  return {
    attach(server) {
      // Java's HTTP client asks to upgrade every plain request to HTTP/2, and is to be answered as it is.
      Object.assign(server, { shouldUpgradeCallback: isForTunnel }).on('upgrade', upgrade);
    },
    close() {
      sockets.close();
      for (const close of closers) close();
    },
  };
}
