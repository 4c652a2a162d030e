import type { Caller, RequestContext } from '../backend.ts';
import type { Principal } from './auth/authenticate.ts';
import type { DirectoryIndex } from './auth/directory-index.ts';
import type { RequestBody } from './request-body.ts';

export interface ContextSource extends Pick<RequestContext, 'tenant' | 'request' | 'codec' | 'files'> {
  principal: Principal | null;
}

export function contextOf(
  { tenant, request, codec, files, principal }: ContextSource,
  { idSecret }: DirectoryIndex,
  caller: Caller,
  body: RequestBody,
): RequestContext {
  const isAnonymous = principal?.kind === 'none';
  return { tenant, idSecret, codec, request, body, isAnonymous, files, ...caller };
}
