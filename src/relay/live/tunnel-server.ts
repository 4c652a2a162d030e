// Laptops' sockets, from the upgrade to the proof of a handle.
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
  type Hello,
  isSigned,
  type RelayCall,
  relayCall,
  TUNNEL_PATH,
  TUNNEL_VERSION,
  type Welcome,
} from '../../tunnel/protocol.ts';
import { multiplexerOver, REPLACED, SOCKET_OPTIONS } from '../../tunnel/transport/websocket.ts';
import { publishedSerial } from '../away/records.ts';
import type { RelayContext } from '../context.ts';
import type { Connection, LaptopSession } from './laptop-session.ts';

const HELLO_MS = 15 * SECOND;
const HELLO_BYTES = 8 * KB;
const QUIET_MS = 3 * HEARTBEAT_MS;
const CALLS_AT_ONCE = 4;

export interface Links {
  open(connection: Connection, hello: Hello): Promise<LaptopSession>;
  closed(link: LaptopSession): void;
}

function turnAway(socket: Socket, status: number, refusal: IntrayError): void {
  const body = JSON.stringify({ error: refusal });
  const headers = `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\nconnection: close`;
  socket.on('error', () => {});
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`, () =>
    socket.destroy(),
  );
}

function versionRefusal(theirs: number): IntrayError {
  const mend =
    theirs > TUNNEL_VERSION ? "Ask the relay's operator to update it." : 'Update Intray on this computer.';
  return new IntrayError(
    'version_not_supported',
    `The relay speaks tunnel version ${TUNNEL_VERSION}, and this Intray speaks ${theirs}. ${mend}`,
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
function serveSocket(context: RelayContext, links: Links, socket: WebSocket, raw: Socket): () => void {
  const { clock, log, store, limits } = context;
  const bytesAtStart = raw.bytesRead;
  const challenge = randomBytes(24).toString('base64url');
  let isGreeted = false;
  let link: LaptopSession | undefined;

  async function answer(what: RelayCall, call: IncomingCall): Promise<unknown> {
    if (link) return link.answer(what, call);
    if (what.op === 'challenge') return challenge;
    if (what.op !== 'hello' || isGreeted)
      throw new IntrayError('unauthenticated', 'Say hello first, and once.');
    isGreeted = true;
    checkProof(context, what, challenge);
    link = await links.open(connection, what);
    if (channel.closed) links.closed(link);
    else expectMore(QUIET_MS);
    const { contactCopies, ownerCopyBytes } = limits;
    const published = await publishedSerial(store, link.claim);
    return {
      baseUrl: context.baseUrlOf(link.handle),
      published,
      contactCopies,
      ownerCopyBytes,
    } satisfies Welcome;
  }

  let cancelTimer = clock.after(HELLO_MS, () => channel.close());
  function expectMore(withinMs: number): void {
    const heard = raw.bytesRead;
    cancelTimer();
    cancelTimer = clock.after(withinMs, () =>
      raw.bytesRead === heard ? channel.close() : expectMore(withinMs),
    );
  }

  const channel = multiplexerOver(socket, {
    dialled: false,
    mostCalls: CALLS_AT_ONCE,
    onCall: (what, call) =>
      void rpcRespond(call, answer(relayCall.parse(what), call), (error) =>
        log.warn({ handle: link?.handle, err: error }, "a laptop's call failed"),
      ),
    onHeard() {
      if (link) link.hear();
      else if (raw.bytesRead - bytesAtStart > HELLO_BYTES)
        throw new ProtocolError('too much came before hello');
    },
    onClose(fault) {
      cancelTimer();
      if (fault) log.warn({ handle: link?.handle, cause: fault.message }, 'a peer broke the tunnel protocol');
      if (link) links.closed(link);
    },
  });
  const connection: Connection = {
    channel,
    bytesRead: () => raw.bytesRead,
    closeAsReplaced() {
      socket.close(REPLACED);
      channel.close();
    },
  };
  return () => channel.close();
}

export interface TunnelServer {
  attach(server: Server): void;
  close(): void;
}

const urlOf = ({ url = '' }: IncomingMessage): URL | null => URL.parse(url, 'http://relay');
const isForTunnel = (request: IncomingMessage): boolean => urlOf(request)?.pathname === TUNNEL_PATH;

export function createTunnelServer(context: RelayContext, links: Links): TunnelServer {
  const sockets = new WebSocketServer({ ...SOCKET_OPTIONS, noServer: true, clientTracking: false });
  const closers = new Set<() => void>();

  function accept(socket: WebSocket, { socket: raw }: IncomingMessage): void {
    const close = serveSocket(context, links, socket, raw);
    closers.add(close);
    socket.on('close', () => closers.delete(close));
  }

  function upgrade(request: IncomingMessage, raw: Socket, head: Buffer): void {
    const version = Number(urlOf(request)?.searchParams.get('version')) || 0;
    if (!isForTunnel(request)) turnAway(raw, 404, new IntrayError('not_found', 'There is no tunnel here.'));
    else if (version !== TUNNEL_VERSION) turnAway(raw, 426, versionRefusal(version));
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
