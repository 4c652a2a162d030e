// The way of one request: route, credentials, budgets, body, operation, answer.
import type { Log } from '../../shared/log.ts';
import { IntrayError, type ErrorCode } from '../../shared/errors.ts';
import type { Clock } from '../../shared/clock.ts';
import { authorize, authorizeHeld, type Caller } from './auth/authorize.ts';
import { RequestBodyBudget, declaredBytes } from './limits/request-body-budget.ts';
import { type Principal, authenticate } from './auth/authenticate.ts';
import { type Cost, RateLimiter } from './limits/rate-limiter.ts';
import { DirectoryIndex } from './auth/directory-index.ts';
import { isHiddenFrom, isAnonymousAtNonOpenAgent, maskedError } from './auth/error-masking.ts';
import { ResponseBufferBudget } from './limits/response-buffer-budget.ts';
import type { RequestContext, A2aRequestHandler, Tenant } from '../backend.ts';
import type { Binding } from './bindings/binding.ts';
import { serveCard } from './bindings/card-route.ts';
import { HttpBinding } from './bindings/http.ts';
import { JsonRpcBinding } from './bindings/json-rpc.ts';
import { versionOf } from './bindings/version.ts';
import type { Codec } from '../codecs/codec.ts';
import { codecV1 } from '../codecs/v1.ts';
import type { Directory } from '../directory.ts';
import { FilePlaceholders } from '../codecs/file-placeholders.ts';
import { asIntrayError, PLAIN_FRAMING, sendError } from './error-responses.ts';
import type { HeaderMap, IncomingRequest, ResponseWriter } from './http-types.ts';
import { SubscriptionRegistry } from './subscriptions/registry.ts';
import { HTTP_LIMITS } from '../http-limits.ts';
import { OPERATIONS } from './operations.ts';
import type { Operation, OperationResult, Result, Stream, Wait } from './operation-types.ts';
import { type Route, routeOf } from './routes.ts';

const NO_BODY = Buffer.alloc(0);
/** What the owner's refusals log is told of. */
const LOGGED_AS_REJECTED = new Set<ErrorCode>([
  'unauthenticated',
  'forbidden',
  'too_large',
  'rate_limited',
  'quota_exceeded',
]);

/** One request, and what has been learned of it so far. */
interface RequestState {
  tenant: Tenant;
  request: IncomingRequest;
  reply: ResponseWriter;
  route: Route;
  binding: Binding;
  codec: Codec;
  operation: string | null;
  identity: Principal | null;
  caller: Caller | null;
  placeholders: FilePlaceholders;
  isCharged: boolean;
}

function bindingFor(route: Route, request: IncomingRequest): Binding {
  const { endpoint } = route;
  const version = versionOf(request, route);
  if ('operation' in endpoint) return new HttpBinding(request.headers, version, route, endpoint.operation);
  return new JsonRpcBinding(request.headers, version);
}

class RequestHandler implements A2aRequestHandler {
  readonly #log: Log;
  readonly #rates: RateLimiter;
  readonly #bodies: RequestBodyBudget;
  readonly #subscriptions: SubscriptionRegistry;
  readonly #unread = new ResponseBufferBudget();
  readonly #directoryIndexes = new WeakMap<Directory, DirectoryIndex>();

  constructor(clock: Clock, log: Log) {
    this.#log = log;
    this.#rates = new RateLimiter(clock);
    this.#bodies = new RequestBodyBudget(clock);
    this.#subscriptions = new SubscriptionRegistry(clock);
  }

  async handle(tenant: Tenant, request: IncomingRequest, reply: ResponseWriter): Promise<void> {
    let state: RequestState | null = null;
    try {
      const route = routeOf(request.method, request.url);
      if (route.endpoint.binding === 'card')
        return await serveCard(this.#indexOf(tenant.directory()), route, request, reply);
      const binding = bindingFor(route, request);
      state = {
        tenant,
        request,
        reply,
        route,
        binding,
        codec: codecV1,
        operation: null,
        identity: null,
        caller: null,
        placeholders: new FilePlaceholders(),
        isCharged: false,
      };
      const outcome = await this.#receive(state);
      const answer = outcome.kind === 'result' ? outcome : await this.#follow(state, outcome);
      if (!answer) return;
      const body = state.placeholders.fill(binding.result(answer.json));
      const headers: HeaderMap = { 'content-type': binding.mediaType };
      // A shared cache does not know that X-Agent-API-Key makes an answer private.
      if (request.method === 'GET') headers['cache-control'] = 'no-store';
      reply.send(answer.status, headers, body);
      this.#unread.count(state.caller as Caller, reply, body);
    } catch (error) {
      const cause = asIntrayError(error, this.#log);
      if (!state) return sendError(reply, PLAIN_FRAMING, cause);
      const refusal = this.#turnAway(state, cause);
      // An answer that showed its body had been read would tell a private agent from a missing one.
      const isUnread = refusal.code === 'agent_not_found';
      sendError(reply, isUnread ? bindingFor(state.route, request) : state.binding, refusal);
    }
  }

  directoryChanged(directory: Directory): void {
    this.#subscriptions.review(directory.idSecret, () => this.#indexOf(directory));
  }

  close(): void {
    this.#subscriptions.close();
  }

  #indexOf(directory: Directory): DirectoryIndex {
    let directoryIndex = this.#directoryIndexes.get(directory);
    if (!directoryIndex)
      this.#directoryIndexes.set(directory, (directoryIndex = new DirectoryIndex(directory)));
    return directoryIndex;
  }

  async #admit(state: RequestState, directoryIndex: DirectoryIndex): Promise<Caller> {
    const { request, route } = state;
    const { at, held } = request.arrival;
    const identity = (state.identity = await authenticate(directoryIndex, request));
    return (state.caller = held
      ? authorizeHeld(directoryIndex, held, identity, at)
      : authorize(directoryIndex, directoryIndex.agentAt(route.handle, route.slug), identity, at));
  }

  async #receive(state: RequestState): Promise<OperationResult> {
    const { tenant, request, reply } = state;
    const directoryIndex = this.#indexOf(tenant.directory());
    const caller = await this.#admit(state, directoryIndex);
    if (caller.key && !caller.refused) tenant.onKeyUsed?.(caller.key.record.id, request.arrival.at);
    if (request.method !== 'POST') return this.#run(state, directoryIndex, caller, NO_BODY);

    if (!/^(?:identity)?$/i.test(request.headers['content-encoding'] ?? ''))
      throw new IntrayError(
        'unsupported_media_type',
        'Send the body uncompressed, with no Content-Encoding.',
      );
    // Only a send has reason to be large, so one past the rate is refused unread.
    if (declaredBytes(request) > HTTP_LIMITS.smallBodyBytes && caller.contact.kind !== 'anonymous')
      this.#charge(state, caller, 'sends');
    return this.#bodies.read(caller, request, reply, async (body) => {
      // A key may be revoked while its body is still arriving.
      const latest = this.#indexOf(tenant.directory());
      return this.#run(
        state,
        latest,
        latest === directoryIndex ? caller : await this.#admit(state, latest),
        body,
      );
    });
  }

  #run(
    state: RequestState,
    directoryIndex: DirectoryIndex,
    caller: Caller,
    body: Buffer,
  ): Promise<OperationResult> {
    let invocation;
    try {
      invocation = state.binding.read(body);
    } catch (error) {
      if (!isAnonymousAtNonOpenAgent(caller))
        this.#charge(state, caller, body.length > HTTP_LIMITS.smallBodyBytes ? 'sends' : 'reads');
      throw error;
    }
    const { codec, params } = invocation;
    const operation: Operation = OPERATIONS[invocation.operation];
    state.codec = codec;
    state.operation = invocation.operation;
    if (caller.refused && !operation.carriesMessage)
      throw new IntrayError('forbidden', caller.refused.reason);
    this.#charge(state, caller, operation.cost);
    if (!state.request.arrival.held) this.#unread.requireRoom(caller);

    const isAnonymous = state.identity?.kind === 'none';
    const context = {
      backend: state.tenant.backend,
      directoryIndex,
      caller,
      isAnonymous,
      call: callOf(state, caller, body),
      codec,
    };
    if (!operation.opensStream || state.request.arrival.held) return operation.run(context, params);
    return this.#subscriptions.withStreamSlot(caller, () => operation.run(context, params));
  }

  #charge(state: RequestState, caller: Caller, cost: Cost): void {
    if (state.isCharged || state.request.arrival.held) return;
    state.isCharged = true;
    this.#rates.charge(caller, cost);
  }

  async #follow(state: RequestState, outcome: Wait | Stream): Promise<Result | null> {
    const { tenant, reply, binding, codec } = state;
    const caller = state.caller as Caller;
    const request = {
      backend: tenant.backend,
      caller,
      call: callOf(state, caller, NO_BODY),
      codec,
      framing: binding,
      placeholders: state.placeholders,
      unread: this.#unread,
      reply,
    };
    const directoryIndex = this.#indexOf(tenant.directory());
    if (outcome.kind === 'wait') return this.#subscriptions.wait(directoryIndex, request, outcome);
    await this.#subscriptions.stream(directoryIndex, request, outcome);
    return null;
  }

  /** Settles what the caller is told, and tells the owner's log the true cause. */
  #turnAway(
    { tenant, request, route, operation, identity, caller }: RequestState,
    cause: IntrayError,
  ): IntrayError {
    if (request.arrival.held) {
      tenant.heldRefused?.(cause, operation);
      return cause;
    }
    try {
      const { directory } = this.#indexOf(tenant.directory());
      const known = identity?.kind === 'known' ? identity : null;
      const keyId = known?.key?.record.id ?? null;
      const isHidden = caller !== null && isHiddenFrom(caller, cause);
      const refusal = isHidden ? maskedError(caller.agent) : cause;
      if (LOGGED_AS_REJECTED.has(refusal.code) || isHidden || (known && refusal.code === 'agent_not_found'))
        tenant.onRejected?.({
          error: refusal,
          agentId: (caller?.agent ?? this.#indexOf(directory).agentAt(route.handle, route.slug))?.id ?? null,
          keyId,
          contactId: (known ?? caller)?.contact.id ?? null,
          clientAddress: request.arrival.clientAddress,
        });
      return refusal.code === 'unauthenticated'
        ? this.#rates.chargeFailure(directory, keyId, refusal)
        : refusal;
    } catch (error) {
      return asIntrayError(error, this.#log);
    }
  }
}

function callOf(
  { request, codec, placeholders }: RequestState,
  { agent, contact, key }: Caller,
  body: Buffer,
): RequestContext {
  return { agent, contact, key, codec, replay: request.arrival.held, request, body, placeholders };
}

export function createRequestHandler({ clock, log }: { clock: Clock; log: Log }): A2aRequestHandler {
  return new RequestHandler(clock, log);
}
