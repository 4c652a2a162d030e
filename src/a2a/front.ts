// The way of one request: route, credentials, budgets, body, operation, answer.
import type { Log } from '../contract/log.ts';
import { Refusal, type RefusalCode } from '../contract/refusal.ts';
import type { Clock } from '../contract/time.ts';
import { admit, admitHeld, type Caller } from './admission/admit.ts';
import { Bodies, declaredBytes } from './admission/bodies.ts';
import { type Identity, identify } from './admission/credentials.ts';
import { type Cost, Rates } from './admission/rates.ts';
import { Roster } from './admission/roster.ts';
import { isHiddenFrom, isStranger, strangerRefusal } from './admission/strangers.ts';
import { UnreadAnswers } from './admission/unread.ts';
import type { Call, Front, Site } from './backend.ts';
import type { Binding } from './bindings/binding.ts';
import { serveCard } from './bindings/card-route.ts';
import { HttpBinding } from './bindings/http.ts';
import { JsonRpcBinding } from './bindings/json-rpc.ts';
import { versionOf } from './bindings/version.ts';
import type { Codec } from './dialects/codec.ts';
import { currentCodec } from './dialects/current.ts';
import type { Directory } from './directory.ts';
import { Enclosures } from './enclosures.ts';
import { asRefusal, PLAIN_FRAMING, sendRefusal } from './errors.ts';
import type { HeaderMap, IncomingRequest, Reply } from './exchange.ts';
import { Followers } from './following/followers.ts';
import { WIRE_LIMITS } from './limits.ts';
import { OPERATIONS } from './operations.ts';
import type { Operation, Outcome, Result, Stream, Wait } from './outcome.ts';
import { type Route, routeOf } from './routes.ts';

const NO_BODY = Buffer.alloc(0);
/** What the owner's refusals log is told of. */
const TURNED_AWAY = new Set<RefusalCode>([
  'unauthenticated',
  'forbidden',
  'too_large',
  'rate_limited',
  'quota_exceeded',
]);

/** One request, and what has been learned of it so far. */
interface Visit {
  site: Site;
  request: IncomingRequest;
  reply: Reply;
  route: Route;
  binding: Binding;
  codec: Codec;
  operation: string | null;
  identity: Identity | null;
  caller: Caller | null;
  enclosures: Enclosures;
  isCharged: boolean;
}

function bindingFor(route: Route, request: IncomingRequest): Binding {
  const { endpoint } = route;
  const version = versionOf(request, route);
  if ('operation' in endpoint) return new HttpBinding(request.headers, version, route, endpoint.operation);
  return new JsonRpcBinding(request.headers, version);
}

class A2aFront implements Front {
  readonly #log: Log;
  readonly #rates: Rates;
  readonly #bodies: Bodies;
  readonly #followers: Followers;
  readonly #unread = new UnreadAnswers();
  readonly #rosters = new WeakMap<Directory, Roster>();

  constructor(clock: Clock, log: Log) {
    this.#log = log;
    this.#rates = new Rates(clock);
    this.#bodies = new Bodies(clock);
    this.#followers = new Followers(clock);
  }

  async handle(site: Site, request: IncomingRequest, reply: Reply): Promise<void> {
    let visit: Visit | null = null;
    try {
      const route = routeOf(request.method, request.url);
      if (route.endpoint.binding === 'card')
        return await serveCard(this.#rosterOf(site.directory()), route, request, reply);
      const binding = bindingFor(route, request);
      visit = {
        site,
        request,
        reply,
        route,
        binding,
        codec: currentCodec,
        operation: null,
        identity: null,
        caller: null,
        enclosures: new Enclosures(),
        isCharged: false,
      };
      const outcome = await this.#receive(visit);
      const answer = outcome.kind === 'result' ? outcome : await this.#follow(visit, outcome);
      if (!answer) return;
      const body = visit.enclosures.fill(binding.result(answer.json));
      const headers: HeaderMap = { 'content-type': binding.mediaType };
      // A shared cache does not know that X-Agent-API-Key makes an answer private.
      if (request.method === 'GET') headers['cache-control'] = 'no-store';
      reply.send(answer.status, headers, body);
      this.#unread.count(visit.caller as Caller, reply, body);
    } catch (error) {
      const cause = asRefusal(error, this.#log);
      if (!visit) return sendRefusal(reply, PLAIN_FRAMING, cause);
      const refusal = this.#turnAway(visit, cause);
      // An answer that showed its body had been read would tell a private agent from a missing one.
      const isUnread = refusal.code === 'agent_not_found';
      sendRefusal(reply, isUnread ? bindingFor(visit.route, request) : visit.binding, refusal);
    }
  }

  directoryChanged(directory: Directory): void {
    this.#followers.review(directory.idSecret, () => this.#rosterOf(directory));
  }

  close(): void {
    this.#followers.close();
  }

  #rosterOf(directory: Directory): Roster {
    let roster = this.#rosters.get(directory);
    if (!roster) this.#rosters.set(directory, (roster = new Roster(directory)));
    return roster;
  }

  async #admit(visit: Visit, roster: Roster): Promise<Caller> {
    const { request, route } = visit;
    const { at, held } = request.arrival;
    const identity = (visit.identity = await identify(roster, request));
    return (visit.caller = held
      ? admitHeld(roster, held, identity, at)
      : admit(roster, roster.agentAt(route.handle, route.slug), identity, at));
  }

  async #receive(visit: Visit): Promise<Outcome> {
    const { site, request, reply } = visit;
    const roster = this.#rosterOf(site.directory());
    const caller = await this.#admit(visit, roster);
    if (caller.key && !caller.refused) site.keyUsed?.(caller.key.record.id, request.arrival.at);
    if (request.method !== 'POST') return this.#run(visit, roster, caller, NO_BODY);

    if (!/^(?:identity)?$/i.test(request.headers['content-encoding'] ?? ''))
      throw new Refusal('unsupported_media_type', 'Send the body uncompressed, with no Content-Encoding.');
    // Only a send has reason to be large, so one past the rate is refused unread.
    if (declaredBytes(request) > WIRE_LIMITS.smallBodyBytes && caller.contact.kind !== 'anonymous')
      this.#charge(visit, caller, 'sends');
    return this.#bodies.read(caller, request, reply, async (body) => {
      // A key may be revoked while its body is still arriving.
      const latest = this.#rosterOf(site.directory());
      return this.#run(visit, latest, latest === roster ? caller : await this.#admit(visit, latest), body);
    });
  }

  #run(visit: Visit, roster: Roster, caller: Caller, body: Buffer): Promise<Outcome> {
    let invocation;
    try {
      invocation = visit.binding.read(body);
    } catch (error) {
      if (!isStranger(caller))
        this.#charge(visit, caller, body.length > WIRE_LIMITS.smallBodyBytes ? 'sends' : 'reads');
      throw error;
    }
    const { codec, params } = invocation;
    const operation: Operation = OPERATIONS[invocation.operation];
    visit.codec = codec;
    visit.operation = invocation.operation;
    if (caller.refused && !operation.carriesMessage) throw new Refusal('forbidden', caller.refused.reason);
    this.#charge(visit, caller, operation.cost);
    if (!visit.request.arrival.held) this.#unread.requireRoom(caller);

    const isAnonymous = visit.identity?.kind === 'none';
    const context = {
      backend: visit.site.backend,
      roster,
      caller,
      isAnonymous,
      call: callOf(visit, caller, body),
      codec,
    };
    if (!operation.opensStream || visit.request.arrival.held) return operation.run(context, params);
    return this.#followers.withPlace(caller, () => operation.run(context, params));
  }

  #charge(visit: Visit, caller: Caller, cost: Cost): void {
    if (visit.isCharged || visit.request.arrival.held) return;
    visit.isCharged = true;
    this.#rates.charge(caller, cost);
  }

  async #follow(visit: Visit, outcome: Wait | Stream): Promise<Result | null> {
    const { site, reply, binding, codec } = visit;
    const caller = visit.caller as Caller;
    const request = {
      backend: site.backend,
      caller,
      call: callOf(visit, caller, NO_BODY),
      codec,
      framing: binding,
      enclosures: visit.enclosures,
      unread: this.#unread,
      reply,
    };
    const roster = this.#rosterOf(site.directory());
    if (outcome.kind === 'wait') return this.#followers.wait(roster, request, outcome);
    await this.#followers.stream(roster, request, outcome);
    return null;
  }

  /** Settles what the caller is told, and tells the owner's log the true cause. */
  #turnAway({ site, request, route, operation, identity, caller }: Visit, cause: Refusal): Refusal {
    if (request.arrival.held) {
      site.heldRefused?.(cause, operation);
      return cause;
    }
    try {
      const { directory } = this.#rosterOf(site.directory());
      const known = identity?.kind === 'known' ? identity : null;
      const keyId = known?.key?.record.id ?? null;
      const isHidden = caller !== null && isHiddenFrom(caller, cause);
      const refusal = isHidden ? strangerRefusal(caller.agent) : cause;
      if (TURNED_AWAY.has(refusal.code) || isHidden || (known && refusal.code === 'agent_not_found'))
        site.turnedAway?.({
          refusal,
          agentId: (caller?.agent ?? this.#rosterOf(directory).agentAt(route.handle, route.slug))?.id ?? null,
          keyId,
          contactId: (known ?? caller)?.contact.id ?? null,
          clientAddress: request.arrival.clientAddress,
        });
      return refusal.code === 'unauthenticated'
        ? this.#rates.chargeFailure(directory, keyId, refusal)
        : refusal;
    } catch (error) {
      return asRefusal(error, this.#log);
    }
  }
}

function callOf({ request, codec, enclosures }: Visit, { agent, contact, key }: Caller, body: Buffer): Call {
  return { agent, contact, key, dialect: codec.dialect, request, body, enclosures };
}

export function createFront({ clock, log }: { clock: Clock; log: Log }): Front {
  return new A2aFront(clock, log);
}
