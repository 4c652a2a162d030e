// The HTTP request for each A2A operation that Intray calls, in both bindings and both versions.
import { isObject } from '../codecs/json.ts';
import { arrayOf, base64String, type JsonText, withMembers } from '../codecs/json-text.ts';
import { legacyMessage } from '../codecs/v0_3.ts';
import { withParts } from '../codecs/v1.ts';
import type { Message, Part } from '../model/a2a-types.ts';
import type { Endpoint } from './remote-card.ts';

/** Each operation's JSON-RPC method in 1.0 and in 0.3, and its HTTP+JSON route. */
const OPERATIONS = {
  send: ['SendMessage', 'message/send', 'POST', '/message:send'],
  stream: ['SendStreamingMessage', 'message/stream', 'POST', '/message:stream'],
  get: ['GetTask', 'tasks/get', 'GET', '/tasks/{id}'],
  cancel: ['CancelTask', 'tasks/cancel', 'POST', '/tasks/{id}:cancel'],
  subscribe: ['SubscribeToTask', 'tasks/resubscribe', 'POST', '/tasks/{id}:subscribe'],
  card: ['GetExtendedAgentCard', 'agent/getAuthenticatedExtendedCard', 'GET', '/extendedAgentCard'],
} as const;

export type Operation = keyof typeof OPERATIONS;

export interface Params {
  id?: string;
  message?: Message;
  historyLength?: number;
}

export interface AgentRequest {
  url: URL;
  method: 'GET' | 'POST';
  headers: Record<string, string>;
  body?: JsonText;
}

/** A2A 0.3 over HTTP+JSON follows its proto file, where data is always an object and a file has no name. */
function legacyRestPart(part: Part): JsonText {
  if ('text' in part) return JSON.stringify({ text: part.text });
  if ('data' in part)
    return JSON.stringify({ data: { data: isObject(part.data) ? part.data : { value: part.data } } });
  const content =
    'url' in part ? { fileWithUri: JSON.stringify(part.url) } : { fileWithBytes: base64String(part) };
  return withMembers('{}', { file: withMembers(JSON.stringify({ mimeType: part.mediaType }), content) });
}

function messageJson({ binding, dialect }: Endpoint, message: Message): JsonText {
  if (dialect === '1.0') return withParts(message);
  if (binding === 'JSONRPC') return legacyMessage(message);
  const { parts, ...fields } = message;
  return withMembers(JSON.stringify(fields), { content: arrayOf(parts, legacyRestPart) });
}

function paramsJson(endpoint: Endpoint, { id, message, historyLength }: Params): JsonText {
  const isLegacy = endpoint.dialect === '0.3';
  const tenant = (!isLegacy && endpoint.tenant) || undefined;
  if (!message) return JSON.stringify({ tenant, id, historyLength });
  const configuration = isLegacy
    ? { blocking: false, acceptedOutputModes: [], historyLength }
    : { returnImmediately: true, historyLength };
  return withMembers(JSON.stringify({ tenant, configuration }), { message: messageJson(endpoint, message) });
}

export function requestFor(endpoint: Endpoint, operation: Operation, params: Params): AgentRequest {
  const [current, legacy, verb, route] = OPERATIONS[operation];
  const { binding, dialect, tenant } = endpoint;
  const isLegacy = dialect === '0.3';
  const url = new URL(endpoint.url);
  const headers = {
    accept: operation === 'stream' || operation === 'subscribe' ? 'text/event-stream' : 'application/json',
    'content-type': 'application/json',
    'a2a-version': dialect,
  };
  if (binding === 'JSONRPC') {
    const envelope = JSON.stringify({ jsonrpc: '2.0', id: 1, method: isLegacy ? legacy : current });
    const hasParams = !isLegacy || operation !== 'card';
    const body = withMembers(envelope, { params: hasParams ? paramsJson(endpoint, params) : undefined });
    return { url, method: 'POST', headers, body };
  }
  const prefix = isLegacy ? '/v1' : tenant && `/${encodeURIComponent(tenant)}`;
  const path =
    isLegacy && operation === 'card' ? '/card' : route.replace('{id}', encodeURIComponent(params.id ?? ''));
  url.pathname = url.pathname.replace(/\/+$/, '') + prefix + path;
  if (operation === 'get') url.searchParams.set('historyLength', String(params.historyLength));
  const body = params.message ? paramsJson(endpoint, params) : '{}';
  return { url, method: verb, headers, body: verb === 'POST' ? body : undefined };
}
