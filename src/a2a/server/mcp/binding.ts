// MCP's Streamable HTTP as one more binding, with no sessions. The SDK's server could not be held and replayed.
import manifest from '../../../../package.json' with { type: 'json' };
import { type ErrorCode, IntrayError } from '../../../shared/errors.ts';
import { type CardSummary, summaryOf } from '../../card-summary.ts';
import { isObject } from '../../codecs/json.ts';
import { type JsonText, withMembers } from '../../codecs/json-text.ts';
import { codecV1 } from '../../codecs/v1.ts';
import type { Json, JsonObject } from '../../model/a2a-types.ts';
import type { Binding, Invocation } from '../bindings/binding.ts';
import { readEnvelope, rpcResponse } from '../bindings/json-rpc.ts';
import { framed } from '../bindings/serialize.ts';
import { type ErrorResponse, PLAIN_FRAMING, rpcError } from '../error-responses.ts';
import type { HeaderMap, ResponseWriter } from '../http-types.ts';
import type { Result } from '../operation-types.ts';
import { jsonOf, type RequestBody } from '../request-body.ts';
import { taskContent } from './task-content.ts';
import { instructionsFor, TOOLS, toolsFor } from './tools.ts';

/** Each request names this revision. The earlier ones, newest first, begin with `initialize`. */
const CURRENT = '2026-07-28';
const EARLIER = ['2025-11-25', '2025-06-18', '2025-03-26'];
const REVISIONS = [CURRENT, ...EARLIER];
const META = 'io.modelcontextprotocol/';
const HEADER_MISMATCH = -32_020;
const UNSUPPORTED_REVISION = -32_022;

/** The host must mend these. Any other error of a tool is its result, so that the model reads it. */
const FOR_THE_HOST = new Set<ErrorCode>(['unauthenticated', 'agent_not_found']);

const capabilities = { tools: {} };
const serverInfo = { name: 'intray', version: manifest.version };
/** What a card shows depends on the key. */
const CACHE_HINT = { ttlMs: 0, cacheScope: 'private' };

const DESCRIPTIONS: Record<string, (card: CardSummary, params: JsonObject) => object> = {
  initialize: (card, { protocolVersion }) => ({
    protocolVersion: EARLIER.find((revision) => revision === protocolVersion) ?? EARLIER[0],
    capabilities,
    serverInfo: { ...serverInfo, title: card.name },
    instructions: instructionsFor(card),
  }),
  'server/discover': (card) => ({
    supportedVersions: [CURRENT],
    capabilities,
    instructions: instructionsFor(card),
    ...CACHE_HINT,
  }),
  'tools/list': (card) => ({ tools: toolsFor(card), ...CACHE_HINT }),
  ping: () => ({}),
};

const objectOr = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

/** For GET and DELETE, which only a server with sessions or notifications of its own takes. */
export function refuseMethod(reply: ResponseWriter): void {
  const error = new IntrayError(
    'invalid_request',
    'This is an MCP server. Give its URL to an MCP client, which POSTs to it.',
  );
  const headers = { allow: 'POST', 'content-type': 'application/json', 'cache-control': 'no-store' };
  reply.send(405, headers, new McpBinding({}).error(error).body);
}

/** Tells held MCP mail from A2A's, whatever the agents are called by now. */
export function isToolCall(envelope: Json): boolean {
  return isObject(envelope) && envelope.method === 'tools/call';
}

export class McpBinding implements Binding {
  readonly mediaType = 'application/json';
  readonly #headers: HeaderMap;
  #idJson = 'null';
  #isCurrent = false;
  #isToolCall = false;
  /** Makes the result of a request that is no tool call. A notification has none. */
  #describe: ((card: CardSummary) => object) | undefined;
  /** MCP's own code for the fault that `read` found. */
  #fault: { code: number; data?: object } | undefined;

  constructor(headers: HeaderMap) {
    this.#headers = headers;
  }

  read(body: RequestBody): Invocation {
    const envelope = readEnvelope(jsonOf(body, this.#headers), (idJson) => (this.#idJson = idJson));
    const { method } = envelope;
    const params = objectOr(envelope.params);
    const description: Invocation = { operation: 'describeByMcp', codec: codecV1, params };
    if (this.#idJson === 'null') {
      if (method.startsWith('notifications/')) return description;
      throw new IntrayError('invalid_request', 'An MCP request needs an "id".');
    }
    this.#checkRevision(method, params);
    if (method === 'tools/call') return this.#toolCall(params);
    const describe = Object.hasOwn(DESCRIPTIONS, method) && DESCRIPTIONS[method];
    if (!describe)
      throw new IntrayError(
        'method_not_found',
        'This MCP server has only tools: use tools/list and tools/call.',
      );
    this.#describe = (card) => describe(card, params);
    return description;
  }

  respond(result: Result): { status: number; body: JsonText } {
    if ('task' in result)
      return {
        status: 200,
        body: framed(this, withMembers(this.#resultJson({}), { content: taskContent(result.task) })),
      };
    if (!this.#describe || result.kind !== 'card') return { status: 202, body: '' };
    return { status: 200, body: this.result(this.#resultJson(this.#describe(summaryOf(result.card)))) };
  }

  result(json: string): string {
    return rpcResponse(this.#idJson, 'result', json);
  }

  error(error: IntrayError): ErrorResponse {
    const plain = PLAIN_FRAMING.error(error);
    if (this.#isToolCall && !FOR_THE_HOST.has(error.code)) {
      const content = [{ type: 'text', text: plain.body }];
      return { status: 200, body: this.result(this.#resultJson({ content, isError: true })) };
    }
    const rpc = rpcError(error, true);
    // In the earlier revisions, 404 means that a session has ended.
    const isInBand =
      error.code === 'invalid_params' || (error.code === 'method_not_found' && !this.#isCurrent);
    return {
      status: isInBand && this.#idJson !== 'null' ? rpc.status : plain.status,
      body: rpcResponse(this.#idJson, 'error', JSON.stringify({ ...rpc.error, ...this.#fault })),
    };
  }

  #resultJson(result: object): string {
    const stamp = this.#isCurrent && { resultType: 'complete', _meta: { [`${META}serverInfo`]: serverInfo } };
    return JSON.stringify({ ...result, ...stamp });
  }

  #checkRevision(method: string, params: JsonObject): void {
    const inBody = objectOr(params._meta)[`${META}protocolVersion`];
    const requested = inBody ?? (method === 'initialize' ? undefined : this.#headers['mcp-protocol-version']);
    if (requested !== undefined && !REVISIONS.some((revision) => revision === requested)) {
      this.#fault = { code: UNSUPPORTED_REVISION, data: { supported: REVISIONS, requested } };
      throw new IntrayError(
        'version_not_supported',
        `Use one of these MCP revisions: ${REVISIONS.join(', ')}.`,
      );
    }
    this.#isCurrent = requested === CURRENT;
    if (!this.#isCurrent) return;
    // A gateway may have admitted the request by these headers.
    const repeated = { 'mcp-protocol-version': requested, 'mcp-method': method, 'mcp-name': params.name };
    for (const [header, value] of Object.entries(repeated))
      if (value !== undefined && (this.#headers[header] ?? value) !== value) {
        this.#fault = { code: HEADER_MISMATCH };
        throw new IntrayError('invalid_request', `The ${header} header does not match the body.`);
      }
  }

  #toolCall({ name, arguments: given = {} }: JsonObject): Invocation {
    const tool = typeof name === 'string' && Object.hasOwn(TOOLS, name) && TOOLS[name];
    if (!tool)
      throw new IntrayError('invalid_params', `There is no such tool. Use ${Object.keys(TOOLS).join(', ')}.`);
    this.#isToolCall = true;
    return { operation: tool.operation, codec: codecV1, params: tool.params?.(given) ?? given };
  }
}
