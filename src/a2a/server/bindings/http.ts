// The bindings in which the route names the operation: the specification's HTTP+JSON, and `v1`.
import { IntrayError } from '../../../shared/errors.ts';
import { codecV1 } from '../../codecs/v1.ts';
import { type ErrorResponse, PLAIN_FRAMING, statusError } from '../error-responses.ts';
import type { HeaderMap } from '../http-types.ts';
import { isObject, mediaTypeFor } from '../../codecs/json.ts';
import type { OperationName } from '../operations.ts';
import type { Route } from '../routes.ts';
import type { Binding, Invocation } from './binding.ts';
import { checkVersion, type Version } from './version.ts';
import { jsonOf, type RequestBody } from '../request-body.ts';

export class HttpBinding implements Binding {
  readonly mediaType: string;
  readonly #headers: HeaderMap;
  readonly #version: Version;
  readonly #route: Route;
  readonly #operation: OperationName;

  constructor(headers: HeaderMap, version: Version, route: Route, operation: OperationName) {
    this.mediaType = mediaTypeFor(headers);
    this.#headers = headers;
    this.#version = version;
    this.#route = route;
    this.#operation = operation;
  }

  read(body: RequestBody): Invocation {
    checkVersion(this.#version);
    const operation = this.#operation;
    const given = body.size === 0 || operation === 'upload' ? {} : jsonOf(body, this.#headers);
    if (!isObject(given)) throw new IntrayError('invalid_request', 'The body must be a JSON object.');
    const { query, ids } = this.#route;
    const asked = query && Object.fromEntries([...query].filter(([, value]) => value !== ''));
    return { operation, codec: codecV1, params: { ...asked, ...given, ...ids } };
  }

  result(json: string): string {
    return json;
  }

  error(error: IntrayError): ErrorResponse {
    return this.#route.endpoint.binding === 'rest' ? statusError(error) : PLAIN_FRAMING.error(error);
  }
}
