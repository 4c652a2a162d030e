import { randomUUID } from 'node:crypto';
import { type IncomingMessage, maxHeaderSize, type ServerResponse, STATUS_CODES } from 'node:http';
import { isIP, type Socket } from 'node:net';
import fastify, {
  type ConnectionError,
  type FastifyInstance,
  type FastifyPluginCallback,
  type FastifyReply,
  type FastifyRequest,
} from 'fastify';
import { formatBytes } from '../../shared/limits.ts';
import type { Log } from '../../shared/log.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Clock } from '../../shared/clock.ts';
import type { JsonObject } from '../model/a2a-types.ts';
import { ANY_ORIGIN, checkOrigin, PREFLIGHT } from './cross-origin.ts';
import { asIntrayError, PLAIN_FRAMING, sendError } from './error-responses.ts';
import type { IncomingRequest } from './http-types.ts';
import { HTTP_LIMITS } from '../http-limits.ts';
import { noSuchRoute } from './routes.ts';
import { SocketResponseWriter, socketRequest } from './node-http.ts';

type Health = { ok: boolean } & JsonObject;

export interface A2aServerOptions {
  clock: Clock;
  log: Log;
  /** Whether a proxy of the operator's own forwards the requests and sets `X-Forwarded-For`. */
  trustProxy(this: void): boolean;
  /** Whether the address's own page is served at this origin, through a proxy or a tunnel. */
  isPublicOrigin(this: void, origin: URL): boolean;
  health?(this: void): Health | Promise<Health>;
  /** An `IntrayError` that it throws before answering is sent as a JSON error. */
  handle(this: void, request: IncomingRequest, reply: SocketResponseWriter): Promise<void>;
}

function clientAddressOf({ headers, socket }: IncomingMessage, trustProxy: () => boolean): string | null {
  const forwarded = headers['x-forwarded-for'];
  // Only the last entry comes from the proxy. The caller can forge the others.
  const last =
    typeof forwarded === 'string' && trustProxy()
      ? forwarded.slice(forwarded.lastIndexOf(',') + 1).trim()
      : '';
  return last && isIP(last) ? last : (socket.remoteAddress ?? null);
}

const a2aPlugin: FastifyPluginCallback<A2aServerOptions> = (
  app,
  { clock, log, trustProxy, isPublicOrigin, handle },
  done,
) => {
  function admit(
    raw: ServerResponse,
    request: IncomingRequest,
    reply: SocketResponseWriter,
  ): Promise<void> | void {
    if (checkOrigin(request, isPublicOrigin) === 'call') return handle(request, reply);
    // These are set here, so that a relay sends its own and takes none from a laptop.
    raw.setHeaders(ANY_ORIGIN);
    return request.method === 'OPTIONS' ? reply.send(200, PREFLIGHT, '') : handle(request, reply);
  }

  // Reading every socket first, and then taking all the requests through each step together, keeps each step's code in
  // the processor's cache. That is markedly quicker under load than serving one request after another.
  const arrived: (() => void)[] = [];
  function serveArrived(): void {
    for (const serve of arrived.splice(0)) serve();
  }

  // Fastify hands over at its first hook, since credentials are checked before any of the body is read.
  const onRequest = (request: FastifyRequest, response: FastifyReply): void => {
    const { raw } = response.hijack();
    const arrival = {
      at: clock.now(),
      // V8 returns a rope string. `toLowerCase()` flattens it, which saves memory for each open stream.
      nonce: randomUUID().toLowerCase(),
      clientAddress: clientAddressOf(request.raw, trustProxy),
    };
    const reply = new SocketResponseWriter(raw, clock);
    if (arrived.length === 0) setImmediate(serveArrived);
    arrived.push(() => {
      const fail = (error: unknown): void => sendError(reply, PLAIN_FRAMING, asIntrayError(error, log));
      try {
        admit(raw, socketRequest(raw, arrival), reply)?.catch(fail);
      } catch (error) {
        fail(error);
      }
    });
  };
  for (const path of ['/a2a/*', '/.well-known/*']) app.all(path, { onRequest }, () => undefined);
  done();
};

function unreadable(code: string): [status: number, IntrayError] {
  if (code === 'HPE_HEADER_OVERFLOW')
    return [
      431,
      new IntrayError(
        'too_large',
        `The path and headers are over the limit of ${formatBytes(maxHeaderSize)}. Put long values in the body.`,
      ),
    ];
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT')
    return [408, new IntrayError('invalid_request', 'The request took too long to arrive. Send it again.')];
  return [
    400,
    new IntrayError(
      'invalid_request',
      'This is not valid HTTP/1.1. Check the headers, and whether the address has http or https.',
    ),
  ];
}

/** What Node cannot read as a request has no response object, so its answer is written by hand. */
function refuseUnreadable({ code }: ConnectionError, socket: Socket): void {
  const [status, error] = unreadable(code);
  const { body } = PLAIN_FRAMING.error(error);
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close\r\ncontent-type: application/json`;
  if (socket.writable) socket.write(`${head}\r\ncontent-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  socket.destroy();
}

/** No route has a schema. Without compilers of its own, Fastify would load Ajv at every start. */
function noSchemas(): never {
  throw new Error('Routes have no schemas: the request handler checks its own input.');
}

/** An HTTP server for A2A that is not yet listening. */
export function createA2aServer(options: A2aServerOptions): FastifyInstance {
  const { clock, log, health = (): Health => ({ ok: true }) } = options;
  const refuse = (response: FastifyReply, error: IntrayError): void =>
    sendError(new SocketResponseWriter(response.hijack().raw, clock), PLAIN_FRAMING, error);

  const app = fastify({
    http: { headersTimeout: HTTP_LIMITS.headersMs },
    requestTimeout: HTTP_LIMITS.wholeRequestMs,
    connectionTimeout: HTTP_LIMITS.stalledSocketMs,
    keepAliveTimeout: HTTP_LIMITS.keepAliveMs,
    forceCloseConnections: true,
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
    clientErrorHandler: refuseUnreadable,
    routerOptions: { caseSensitive: false, ignoreDuplicateSlashes: true },
    frameworkErrors: (_error, _request, response) =>
      refuse(
        response,
        new IntrayError('invalid_request', 'The path is not a valid URL. Write a % in it as %25.'),
      ),
  });
  // Node would otherwise invite every body at once, even one that is about to be refused.
  app.server.on('checkContinue', (request, response) => app.server.emit('request', request, response));
  app.removeAllContentTypeParsers();
  app.setNotFoundHandler((_request, response) => refuse(response, noSuchRoute()));
  app.setErrorHandler((error, request, response) =>
    refuse(response, request.is404 ? noSuchRoute() : asIntrayError(error, log)),
  );
  app.get('/healthz', async (_request, response) => {
    const report = await health();
    return response
      .code(report.ok ? 200 : 503)
      .header('cache-control', 'no-store')
      .send(report);
  });
  void app.register(a2aPlugin, options);
  return app;
}
