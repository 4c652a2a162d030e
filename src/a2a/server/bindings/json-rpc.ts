import { LIMITS } from '../../../shared/limits.ts';
import { JsonNumber } from '../../../shared/json.ts';
import { IntrayError } from '../../../shared/errors.ts';
import type { Json } from '../../model/a2a-types.ts';
import type { Codec } from '../../codecs/codec.ts';
import { codecV1 } from '../../codecs/v1.ts';
import { codecV03 } from '../../codecs/v0_3.ts';
import { type ErrorResponse, rpcError } from '../error-responses.ts';
import type { HeaderMap } from '../http-types.ts';
import { isObject, mediaTypeFor } from '../../codecs/json.ts';
import { type OperationName, OPERATIONS } from '../operations.ts';
import type { Binding, Invocation } from './binding.ts';
import { checkVersion, type Version } from './version.ts';
import { jsonOf, type RequestBody } from '../request-body.ts';

/** Each operation's 1.0 method has its name, and this is its 0.3 method. */
const LEGACY_NAMES: [OperationName, string | null][] = [
  ['SendMessage', 'message/send'],
  ['SendStreamingMessage', 'message/stream'],
  ['GetTask', 'tasks/get'],
  ['ListTasks', null],
  ['CancelTask', 'tasks/cancel'],
  ['SubscribeToTask', 'tasks/resubscribe'],
  ['CreateTaskPushNotificationConfig', 'tasks/pushNotificationConfig/set'],
  ['GetTaskPushNotificationConfig', 'tasks/pushNotificationConfig/get'],
  ['ListTaskPushNotificationConfigs', 'tasks/pushNotificationConfig/list'],
  ['DeleteTaskPushNotificationConfig', 'tasks/pushNotificationConfig/delete'],
  ['GetExtendedAgentCard', 'agent/getAuthenticatedExtendedCard'],
];

const METHODS = new Map<string | null, { operation: OperationName; codec: Codec }>(
  LEGACY_NAMES.flatMap(([operation, legacyName]) => [
    [operation, { operation, codec: codecV1 }],
    [legacyName, { operation, codec: codecV03 }],
  ]),
);

function badEnvelope(fault: string): IntrayError {
  return new IntrayError('invalid_request', `This is not a JSON-RPC 2.0 request: ${fault}.`);
}

function isId(id: Json): boolean {
  const text = id instanceof JsonNumber ? id.text : id;
  return (
    id === null || typeof id === 'number' || (typeof text === 'string' && text.length <= LIMITS.idCharacters)
  );
}

/** `keepId` is called as soon as the id is known, so that an error in the rest can name it. */
export function readEnvelope(
  envelope: Json,
  keepId: (idJson: string) => void,
): { method: string; params: Json | undefined } {
  if (!isObject(envelope)) throw badEnvelope('send one JSON object; batches are not supported');
  const { id = null, jsonrpc, method, params } = envelope;
  if (!isId(id))
    throw badEnvelope(`"id" must be a number, or a string of at most ${LIMITS.idCharacters} characters`);
  keepId(JSON.stringify(id));
  if (jsonrpc !== '2.0') throw badEnvelope('"jsonrpc" must be "2.0"');
  if (typeof method !== 'string') throw badEnvelope('"method" must be a string');
  return { method, params };
}

export const rpcResponse = (idJson: string, member: 'result' | 'error', json: string): string =>
  `{"jsonrpc":"2.0","id":${idJson},"${member}":${json}}`;

export class JsonRpcBinding implements Binding {
  readonly mediaType: string;
  readonly #headers: HeaderMap;
  readonly #version: Version;
  #idJson = 'null';
  #isLegacy: boolean;
  #opensStream = false;

  constructor(headers: HeaderMap, version: Version) {
    this.mediaType = mediaTypeFor(headers);
    this.#headers = headers;
    this.#version = version;
    this.#isLegacy = version === '0.3';
  }

  read(body: RequestBody): Invocation {
    const { method, params } = readEnvelope(jsonOf(body, this.#headers), (idJson) => (this.#idJson = idJson));
    checkVersion(this.#version);

    const known = METHODS.get(method);
    if (!known) {
      const names = LEGACY_NAMES.map(([name]) => name).join(', ');
      throw new IntrayError(
        'method_not_found',
        `There is no such method. Use one of ${names}, or its A2A 0.3 name.`,
      );
    }
    this.#isLegacy = known.codec === codecV03;
    this.#opensStream = 'opensStream' in OPERATIONS[known.operation];
    return { operation: known.operation, codec: known.codec, params: params ?? {} };
  }

  result(json: string): string {
    return rpcResponse(this.#idJson, 'result', json);
  }

  error(error: IntrayError): ErrorResponse {
    const { status, error: json } = rpcError(error, this.#isLegacy);
    const isUnreadable = error.code === 'parse_error' || error.code === 'invalid_request';
    return {
      status: isUnreadable && this.#version === '1.0' ? 400 : status,
      body: rpcResponse(this.#idJson, 'error', JSON.stringify(json)),
      // 0.3 clients throw away any other 200 answer to a streaming call, so the error goes as an event.
      isEvent: this.#isLegacy && this.#opensStream && status === 200,
    };
  }
}
