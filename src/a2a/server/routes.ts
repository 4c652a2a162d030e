import { IntrayError } from '../../shared/errors.ts';
import type { OperationName } from './operations.ts';

export type Endpoint =
  /** `address` is a GET of the address itself, which gives the page or the card. */
  | { binding: 'address' | 'card' | 'openapi' | 'json-rpc' | 'mcp' }
  | { binding: 'rest' | 'v1'; operation: OperationName };

export interface Route {
  /** Null at the origin. */
  handle: string | null;
  /** Null means the default agent. */
  slug: string | null;
  endpoint: Endpoint;
  /** Ids named by the path. */
  ids: Record<string, string>;
  query: URLSearchParams | null;
}

const CARD: Endpoint = { binding: 'card' };
const JSON_RPC: Endpoint = { binding: 'json-rpc' };
const MCP: Endpoint = { binding: 'mcp' };
const DOCUMENTS = new Set<Endpoint['binding']>(['address', 'card', 'openapi']);
const ADDRESS = /^\/+a2a\/+(?:@|%40)?([a-z\d-]+)(?=[/?]|$)/i;
const AGENT = /^\/([a-z\d-]+)(?=\/|$)/i;
const CARD_PATH = String.raw`(?:/\.well-known)+/agent(?:-card)?\.json`;
const ORIGIN_CARD = new RegExp(`^(?:/a2a)?${CARD_PATH}$`, 'i');

type Pattern = [methods: string, path: RegExp, endpoint: Endpoint, template?: string];

function pattern(methods: string, path: string, binding: 'rest' | 'v1', operation: OperationName): Pattern {
  const source = path.replace(':', '(?::|%3A)').replaceAll(/\{(\w+)\}/g, '(?<$1>[^/]+)');
  return [methods, new RegExp(`^${source}$`, 'i'), { binding, operation }, path];
}

const WEBHOOKS = '/tasks/{taskId}/pushNotificationConfigs';
const DELIVERIES = '/v1/tasks/{taskId}/webhooks/{id}/deliveries';
const PATTERNS: Pattern[] = [
  ['POST', /^$/, JSON_RPC],
  pattern('POST', '/message:send', 'rest', 'SendMessage'),
  pattern('POST', '/message:stream', 'rest', 'SendStreamingMessage'),
  pattern('POST', '/tasks/{id}:cancel', 'rest', 'CancelTask'),
  // The specification's prose has POST, and its proto file GET.
  pattern('GET POST', '/tasks/{id}:subscribe', 'rest', 'SubscribeToTask'),
  pattern('GET', '/tasks/{id}', 'rest', 'GetTask'),
  pattern('GET', '/tasks', 'rest', 'ListTasks'),
  pattern('POST', WEBHOOKS, 'rest', 'CreateTaskPushNotificationConfig'),
  pattern('GET', WEBHOOKS, 'rest', 'ListTaskPushNotificationConfigs'),
  pattern('GET', `${WEBHOOKS}/{id}`, 'rest', 'GetTaskPushNotificationConfig'),
  pattern('DELETE', `${WEBHOOKS}/{id}`, 'rest', 'DeleteTaskPushNotificationConfig'),
  pattern('GET', '/extendedAgentCard', 'rest', 'GetExtendedAgentCard'),
  pattern('POST', '/v1/invoke', 'v1', 'invoke'),
  pattern('POST', '/v1/files', 'v1', 'upload'),
  pattern('GET', DELIVERIES, 'v1', 'listDeliveries'),
  pattern('POST', `${DELIVERIES}/{deliveryId}/redeliver`, 'v1', 'redeliver'),
  ['GET HEAD', new RegExp(`^${CARD_PATH}$`, 'i'), CARD],
  ['GET HEAD', /^\/v1\/openapi\.json$/i, { binding: 'openapi' }],
  ['GET POST DELETE', /^\/mcp$/i, MCP],
];

/** The owner that a URL names, in lower case. */
export function handleOf(url: string): string | null {
  return ADDRESS.exec(url)?.[1]?.toLowerCase() ?? null;
}

function decoded(groups: Record<string, string> = {}): Record<string, string> {
  try {
    for (const name in groups) groups[name] = decodeURIComponent(groups[name] ?? '');
    return groups;
  } catch {
    throw new IntrayError(
      'invalid_request',
      'The path holds a % that does not begin an escape. Write it as %25.',
    );
  }
}

function match(method: string, path: string): Pick<Route, 'endpoint' | 'ids'> | null {
  for (const [methods, expression, endpoint] of PATTERNS) {
    const found = methods.includes(method) && expression.exec(path);
    if (found) return { endpoint, ids: decoded(found.groups) };
  }
  return null;
}

export function noSuchRoute(): IntrayError {
  return new IntrayError(
    'not_found',
    'Nothing is served at this path with this method. An address looks like /a2a/HANDLE/AGENT/: ' +
      'POST JSON-RPC to it, or GET .well-known/agent-card.json under it.',
  );
}

/** Needs no directory, so held mail takes the same route whatever has been renamed since. */
export function routeOf(method: string, url: string): Route {
  const mark = url.indexOf('?');
  const query = mark < 0 ? null : new URLSearchParams(url.slice(mark));
  // Clients join an address and a path with none, one or two slashes.
  const path = (mark < 0 ? url : url.slice(0, mark)).replaceAll(/\/{2,}/g, '/').replace(/\/$/, '');
  const isRead = method === 'GET' || method === 'HEAD';

  const address = ADDRESS.exec(path);
  if (!address) {
    if (isRead && ORIGIN_CARD.test(path)) return { handle: null, slug: null, endpoint: CARD, ids: {}, query };
    throw noSuchRoute();
  }
  const handle = handleOf(path);
  const underHandle = path.slice(address[0].length);
  const agent = AGENT.exec(underHandle);
  const slug = agent?.[1]?.toLowerCase() ?? null;
  const underAgent = underHandle.slice(agent?.[0].length);

  const named = agent && match(method, underAgent);
  if (named) return { handle, slug, endpoint: named.endpoint, ids: named.ids, query };
  const unnamed = isRead && underAgent === '' && slug === 'mcp' ? null : match(method, underHandle);
  if (unnamed) return { handle, slug: null, endpoint: unnamed.endpoint, ids: unnamed.ids, query };
  if (isRead && underAgent === '') return { handle, slug, endpoint: { binding: 'address' }, ids: {}, query };
  throw noSuchRoute();
}

/**
 * `/a2a/HANDLE/mcp` is the default agent's MCP server, unless the owner has an agent called `mcp`. `routeOf` cannot know
 * which, and this settles it.
 */
export function settleMcp(route: Route, isAgentMeant: () => boolean): Route {
  const { slug, endpoint } = route;
  const isEither = slug === 'mcp' && (endpoint === JSON_RPC || endpoint.binding === 'address');
  return isEither && !isAgentMeant() ? { ...route, slug: null, endpoint: MCP } : route;
}

/** The binding that a request would reach, or null if it has no route. */
export function bindingAt(method: string, url: string): Endpoint['binding'] | null {
  try {
    return routeOf(method, url).endpoint.binding;
  } catch {
    return null;
  }
}

/** Whether a binding only describes an agent, and calls nothing. */
export const isDocument = (binding: Endpoint['binding'] | null): boolean =>
  binding !== null && DOCUMENTS.has(binding);

/** An operation's method, and its path under the address with `{name}` for each id. */
export function templateOf(operation: OperationName): { method: string; path: string } {
  const found = PATTERNS.find(
    ([, , endpoint]) => 'operation' in endpoint && endpoint.operation === operation,
  );
  return { method: found?.[0] ?? '', path: found?.[3] ?? '' };
}
