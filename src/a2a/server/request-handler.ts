// Takes a live A2A request through routing, authorization, limits and its operation. replay-held.ts does so for held mail.
import type { Log } from '../../shared/log.ts';
import { IntrayError, type ErrorCode } from '../../shared/errors.ts';
import type { Clock } from '../../shared/clock.ts';
import { authorize } from './auth/authorize.ts';
import { RequestBodyBudget, declaredBytes } from './limits/request-body-budget.ts';
import { authenticate } from './auth/authenticate.ts';
import { type Cost, RateLimiter } from './limits/rate-limiter.ts';
import { type DirectoryIndex, indexOf } from './auth/directory-index.ts';
import { isHiddenFrom, isAnonymousAtNonOpenAgent, maskedCause, maskedError } from './auth/error-masking.ts';
import { ResponseBufferBudget } from './limits/response-buffer-budget.ts';
import type { A2aRequestHandler, Caller, RequestContext, Tenant } from '../backend.ts';
import type { Binding } from './bindings/binding.ts';
import { serveDocument } from './bindings/documents.ts';
import { framed, httpStatusOf, serialize } from './bindings/serialize.ts';
import { codecV1 } from '../codecs/v1.ts';
import type { Directory } from '../directory.ts';
import { encode, type JsonText } from '../codecs/json-text.ts';
import { PacedWriter } from './paced-writer.ts';
import { type BodyReading, decodeBody, NO_BODY, type RequestBody } from './request-body.ts';
import { RequestFiles } from './request-files.ts';
import { asIntrayError, outcomeUnknown, PLAIN_FRAMING, sendError } from './error-responses.ts';
import type { HeaderMap, IncomingRequest, ResponseWriter } from './http-types.ts';
import { SubscriptionRegistry } from './subscriptions/registry.ts';
import { HTTP_LIMITS } from '../http-limits.ts';
import { taskNamedIn } from './named-task.ts';
import { OPERATIONS } from './operations.ts';
import type { Operation, OperationResult, Result, Stream, Wait } from './operation-types.ts';
import { refuseMethod } from './mcp/binding.ts';
import { isDocument, type Route, routeOf, settleMcp } from './routes.ts';
import { fromSource, inConversation, mayBeInConversation, type ServedAs } from './auth/strangers.ts';
import { resultWithNote } from './out-of-office.ts';
import { bindingFor } from './bindings/binding-for.ts';
import { contextOf, type ContextSource } from './request-context.ts';

/** The errors that go in the owner's log of rejected requests. */
const LOGGED_AS_REJECTED = new Set<ErrorCode>([
  'unauthenticated',
  'forbidden',
  'too_large',
  'rate_limited',
  'quota_exceeded',
  'parse_error',
  'invalid_request',
  'invalid_params',
  'unsupported_media_type',
  'version_not_supported',
]);

/** One live request, and what has been learned of it so far. */
interface RequestState extends ContextSource {
  request: IncomingRequest;
  /** Set once a request that names a stranger's task is known to be served as another caller's. */
  servedAs?: ServedAs;
  reply: ResponseWriter;
  route: Route;
  binding: Binding;
  caller: Caller | null;
  files: RequestFiles;
  isCharged: boolean;
  isLarge?: true;
  /** False until the request is known to change nothing. */
  isReadOnly: boolean;
}

class RequestHandler implements A2aRequestHandler {
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #rates: RateLimiter;
  readonly #bodies: RequestBodyBudget;
  readonly #subscriptions: SubscriptionRegistry;
  readonly #unread = new ResponseBufferBudget();

  constructor(clock: Clock, log: Log) {
    this.#clock = clock;
    this.#log = log;
    this.#rates = new RateLimiter(clock);
    this.#bodies = new RequestBodyBudget(clock);
    this.#subscriptions = new SubscriptionRegistry(clock);
  }

  async handle(tenant: Tenant, request: IncomingRequest, reply: ResponseWriter): Promise<void> {
    let state: RequestState | null = null;
    try {
      const route = settleMcp(
        routeOf(request.method, request.url),
        () => !!indexOf(tenant.directory()).agentAt(null, 'mcp'),
      );
      if (isDocument(route.endpoint.binding)) return await serveDocument(tenant, route, request, reply);
      if (route.endpoint.binding === 'mcp' && request.method !== 'POST') return refuseMethod(reply);
      const binding = bindingFor(route, request);
      state = {
        tenant,
        request,
        reply,
        route,
        binding,
        codec: codecV1,
        principal: null,
        caller: null,
        files: new RequestFiles(tenant),
        isCharged: false,
        isReadOnly: request.method === 'GET',
      };
      let result: OperationResult | null = await this.#receive(state);
      state.files.discardUnused();
      if (result.kind === 'wait' || result.kind === 'stream') result = await this.#watch(state, result);
      if (!result) return;
      result = resultWithNote({ tenant, request, contact: (state.caller as Caller).contact }, result);
      const { status, body } = binding.respond?.(result) ?? {
        status: httpStatusOf(result),
        body: framed(binding, serialize(result, state.codec)),
      };
      const headers: HeaderMap = { 'content-type': binding.mediaType };
      // A shared cache does not know that X-Agent-API-Key makes an answer private.
      if (request.method === 'GET') headers['cache-control'] = 'no-store';
      if (typeof body !== 'string') return await this.#sendInChunks(state, status, headers, body);
      reply.send(status, headers, body);
      this.#unread.count(state.caller as Caller, reply, body);
    } catch (error) {
      const cause = asIntrayError(error, this.#log);
      if (!state) return sendError(reply, PLAIN_FRAMING, cause);
      state.files.discardUnused();
      const shown = this.#reject(state, cause);
      // A response that echoed the body's JSON-RPC id would tell a private agent from a missing one.
      const isUnread = shown.code === 'agent_not_found';
      const isUnknown = request.wasForwarded && !state.isReadOnly;
      sendError(
        reply,
        isUnread ? bindingFor(state.route, request) : state.binding,
        isUnknown ? outcomeUnknown('The inbox went away before it answered') : shown,
      );
    }
  }

  directoryChanged(directory: Directory): void {
    this.#subscriptions.review(directory.idSecret, () => indexOf(directory));
  }

  close(): void {
    this.#subscriptions.close();
  }

  async #authorize(state: RequestState, directoryIndex: DirectoryIndex): Promise<Caller> {
    const { request, route } = state;
    const principal = (state.principal = await authenticate(directoryIndex, request));
    const agent = directoryIndex.agentAt(route.handle, route.slug);
    const at = Math.max(request.arrival.at, this.#clock.now() + (state.tenant.clockAheadMs ?? 0));
    return (state.caller = fromSource(
      authorize(directoryIndex, agent, principal, at),
      directoryIndex,
      request,
    ));
  }

  async #receive(state: RequestState): Promise<OperationResult> {
    const { tenant, request, reply } = state;
    const directoryIndex = indexOf(tenant.directory());
    const caller = await this.#authorize(state, directoryIndex);
    if (caller.key) tenant.onKeyUsed?.(caller.key.record.id, request.arrival.at);
    if (request.method !== 'POST') return this.#run(state, directoryIndex, NO_BODY);

    if (!/^(?:identity)?$/i.test(request.headers['content-encoding'] ?? ''))
      throw new IntrayError(
        'unsupported_media_type',
        'Send the body uncompressed, with no Content-Encoding.',
      );
    // Only a send can be large, so charge it now: past the rate limit, its body is never read.
    const onLarge = (): void => this.#chargeLarge(state, caller);
    if (declaredBytes(request) > HTTP_LIMITS.smallBodyBytes) onLarge();
    const { endpoint } = state.route;
    const reading: BodyReading = {
      headers: request.headers,
      isUpload: 'operation' in endpoint && endpoint.operation === 'upload',
      files: state.files,
      onLarge,
    };
    const decode = (source: Buffer | AsyncIterable<Buffer>): Promise<RequestBody> =>
      decodeBody(source, reading);
    return this.#bodies.read(caller, request, reply, decode, async (body) => {
      // A key may be revoked while its body is still arriving.
      const latest = indexOf(tenant.directory());
      if (latest !== directoryIndex) await this.#authorize(state, latest);
      return this.#run(state, latest, body);
    });
  }

  #run(state: RequestState, directoryIndex: DirectoryIndex, body: RequestBody): Promise<OperationResult> {
    const caller = state.caller as Caller;
    let invocation;
    try {
      invocation = state.binding.read(body);
    } catch (error) {
      if (!isAnonymousAtNonOpenAgent(caller))
        this.#charge(state, caller, body.size > HTTP_LIMITS.smallBodyBytes ? 'sends' : 'reads');
      throw error;
    }
    const { codec, params } = invocation;
    const operation: Operation = OPERATIONS[invocation.operation];
    state.codec = codec;
    state.isReadOnly = operation.isReadOnly === true;
    const run = (context: RequestContext): Promise<OperationResult> => {
      this.#charge(state, context, operation.cost);
      this.#unread.requireRoom(caller);
      if (!operation.opensStream) return operation.run(context, params);
      return this.#subscriptions.withStreamSlot(context, () => operation.run(context, params));
    };
    const context = contextOf(state, directoryIndex, caller, body);
    if (!mayBeInConversation(caller)) return run(context);
    return inConversation(context, directoryIndex, taskNamedIn(invocation)).then((servedAs) => {
      state.servedAs = servedAs;
      return run({ ...context, ...servedAs });
    });
  }

  /** A fault after the first byte, as when the owner deletes the task, can only drop the connection. */
  async #sendInChunks(
    { reply, files, caller }: RequestState,
    status: number,
    headers: HeaderMap,
    body: JsonText,
  ): Promise<void> {
    reply.open(status, headers);
    const writing = new PacedWriter(reply).write(encode(body, files));
    if (await this.#unread.countWhile(caller as Caller, writing).catch(() => false)) reply.end();
    else reply.abort();
  }

  /** A stranger's send is counted once its task is known, so until then a large body has a count of its own. */
  #chargeLarge(state: RequestState, caller: Caller): void {
    if (caller.contact.kind !== 'anonymous') return this.#charge(state, caller, 'sends');
    if (!state.isLarge) this.#rates.chargeLargeBody(caller);
    state.isLarge = true;
  }

  #charge(state: RequestState, caller: Caller, cost: Cost): void {
    if (state.isCharged) return;
    state.isCharged = true;
    this.#rates.charge(caller, cost);
  }

  /** Null when there is nothing left to send: a stream has opened, or the caller has gone. */
  async #watch(state: RequestState, wanted: Wait | Stream): Promise<Result | null> {
    const { tenant, reply, binding } = state;
    const directoryIndex = indexOf(tenant.directory());
    const context = {
      ...contextOf(state, directoryIndex, state.caller as Caller, NO_BODY),
      ...state.servedAs,
    };
    const request = { context, taskId: wanted.taskId, framing: binding, unread: this.#unread, reply };
    if (wanted.kind === 'wait') return this.#subscriptions.wait(directoryIndex, request, wanted);
    await this.#subscriptions.stream(directoryIndex, request, wanted);
    return null;
  }

  /** Returns the error that the caller may see, and logs it for the owner. */
  #reject({ tenant, request, route, principal, caller }: RequestState, cause: IntrayError): IntrayError {
    try {
      const directory = tenant.directory();
      const known = principal?.kind === 'known' ? principal : null;
      const keyId = known?.key?.record.id ?? null;
      const isHidden = caller !== null && isHiddenFrom(caller, cause);
      const shown = isHidden ? maskedError(caller.agent) : cause;
      if (LOGGED_AS_REJECTED.has(shown.code) || isHidden || (known && shown.code === 'agent_not_found'))
        tenant.onRejected?.({
          error: isHidden ? maskedCause(caller, cause) : cause,
          agentId: (caller?.agent ?? indexOf(directory).agentAt(route.handle, route.slug))?.id ?? null,
          keyId,
          contactId: (known ?? caller)?.contact.id ?? null,
          clientAddress: request.arrival.clientAddress,
        });
      return shown.code === 'unauthenticated' ? this.#rates.chargeFailure(directory, keyId, shown) : shown;
    } catch (error) {
      return asIntrayError(error, this.#log);
    }
  }
}

export function createRequestHandler({ clock, log }: { clock: Clock; log: Log }): A2aRequestHandler {
  return new RequestHandler(clock, log);
}
