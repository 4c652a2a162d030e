import type { RequestHead } from '../http-types.ts';
import { McpBinding } from '../mcp/binding.ts';
import type { Route } from '../routes.ts';
import type { Binding } from './binding.ts';
import { HttpBinding } from './http.ts';
import { JsonRpcBinding } from './json-rpc.ts';
import { versionOf } from './version.ts';

export function bindingFor(route: Route, request: RequestHead): Binding {
  const { endpoint } = route;
  if (endpoint.binding === 'mcp') return new McpBinding(request.headers);
  const version = versionOf(request, route);
  if ('operation' in endpoint) return new HttpBinding(request.headers, version, route, endpoint.operation);
  return new JsonRpcBinding(request.headers, version);
}
