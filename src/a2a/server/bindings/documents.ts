// Serves what only describes an agent: its card, its OpenAPI description and its page.
import { hash } from 'node:crypto';
import { agentNotFound, authorize } from '../auth/authorize.ts';
import { authenticate } from '../auth/authenticate.ts';
import { type DirectoryIndex, indexOf } from '../auth/directory-index.ts';
import { IntrayError } from '../../../shared/errors.ts';
import type { Tenant } from '../../backend.ts';
import type { DirectoryAgent } from '../../directory.ts';
import { buildCard } from '../../card.ts';
import { summaryOf } from '../../card-summary.ts';
import type { IncomingRequest, ResponseWriter } from '../http-types.ts';
import { mediaTypeFor } from '../../codecs/json.ts';
import { HTTP_LIMITS } from '../../http-limits.ts';
import type { Route } from '../routes.ts';
import { versionOf } from './version.ts';
import { wantsPage } from '../page/wants-page.ts';

/** To all but its own contacts and its owner a private agent looks missing, and only the owner's log says why. */
async function requireKeyHolder(
  tenant: Tenant,
  directoryIndex: DirectoryIndex,
  agent: DirectoryAgent,
  request: IncomingRequest,
): Promise<void> {
  const principal = await authenticate(directoryIndex, request);
  try {
    if (principal.kind === 'none') throw agentNotFound(undefined, 'private_card');
    authorize(directoryIndex, agent, principal, request.arrival.at);
  } catch (error) {
    if (!(error instanceof IntrayError)) throw error;
    const known = principal.kind === 'known' ? principal : null;
    tenant.onRejected?.({
      error,
      agentId: agent.id,
      keyId: known?.key?.record.id ?? null,
      contactId: known?.contact.id ?? null,
      clientAddress: request.arrival.clientAddress,
    });
    throw agentNotFound();
  }
}

/** Serves the OpenAPI description too, which says the same of the agent, to the same readers. */
async function serveCard(
  tenant: Tenant,
  directoryIndex: DirectoryIndex,
  route: Route,
  request: IncomingRequest,
  reply: ResponseWriter,
): Promise<void> {
  const slug = route.slug ?? (route.query?.get('id')?.trim().toLowerCase() || null);
  const agent = directoryIndex.agentAt(route.handle, slug);
  if (!agent) throw agentNotFound();
  const isPrivate = agent.visibility === 'private';
  if (isPrivate) await requireKeyHolder(tenant, directoryIndex, agent, request);

  const asked = versionOf(request, route);
  const version = asked === 'absent' || asked === '0.3' ? '0.3' : '1.0';
  const card = buildCard(directoryIndex.directory, agent, { extended: isPrivate, version });
  const isOpenApi = route.endpoint.binding === 'openapi';
  const body = JSON.stringify(isOpenApi ? (await import('../openapi.ts')).openApiFor(summaryOf(card)) : card);
  const etag = `"${hash('sha256', body, 'base64url')}"`;
  const headers = {
    etag,
    'last-modified': new Date(agent.updatedAt).toUTCString(),
    'cache-control': isPrivate ? 'private, no-store' : `public, max-age=${HTTP_LIMITS.cardCacheSeconds}`,
    vary: 'A2A-Version, Accept',
  };
  // Only If-None-Match counts, since Last-Modified misses changes to the base URL and to `doorClosed`.
  const known = request.headers['if-none-match'];
  if (known === '*' || known?.includes(etag)) reply.send(304, headers, '');
  else reply.send(200, { ...headers, 'content-type': mediaTypeFor(request.headers) }, body);
}

export async function serveDocument(
  tenant: Tenant,
  route: Route,
  request: IncomingRequest,
  reply: ResponseWriter,
): Promise<void> {
  if (route.endpoint.binding !== 'address' || !wantsPage(request))
    return serveCard(tenant, indexOf(tenant.directory()), route, request, reply);
  const { servePage } = await import('../page/serve-page.ts');
  servePage(() => indexOf(tenant.directory()), route, request.arrival.at, reply);
}
