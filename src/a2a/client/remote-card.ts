// Reads another agent's card, in A2A 1.0 or 0.3. It is lenient, since real cards leave out many required fields.
import { z } from 'zod';
import { LIMITS } from '../../shared/limits.ts';
import type { RemoteCard } from '../../contract/outbound.ts';
import type { ProtocolVersion } from '../model/a2a-types.ts';
import { INTRODUCTIONS_EXTENSION } from '../model/introductions.ts';
import { passesGuard } from './address.ts';
import type { KeyPlace } from './agent-fetch.ts';
import { Failure } from './failure.ts';
import { INBOX_EXTENSION } from '../card.ts';

const SKILLS_KEPT = 50;
const KEY_NAME = /^(?!host$|content-|accept$|a2a-|connection$|transfer-encoding$)[\w-]{1,64}$/i;

export interface Endpoint {
  url: string;
  binding: 'JSONRPC' | 'HTTP+JSON';
  dialect: ProtocolVersion;
  tenant: string;
}

/** The outbox stores this as JSON, so its keys and those of `Endpoint` are stored data. */
export interface Card extends Omit<RemoteCard, 'address' | 'hasKey'> {
  endpoint: Endpoint;
  keyPlace: KeyPlace;
  streams: boolean;
  hasExtendedCard: boolean;
  /** A card that 0.1.0 stored does not say. */
  isIntray?: boolean;
  /** The introductions that it takes, if any. `requests` includes invitations. */
  introductions?: 'requests' | 'invitations';
}

const text = (length: number): z.ZodType<string> =>
  z
    .string()
    .transform((given) => given.trim().slice(0, length).toWellFormed())
    .catch('');
const list = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> => z.array(item).catch([]);
const flag = z.boolean().catch(false);
const shortText = text(2048);
const record = z.record(z.string(), z.unknown());

const schemeFields = z.object({ in: shortText, location: shortText, name: shortText, scheme: shortText });
/** A security scheme in three shapes: A2A 1.0's, that of the JavaScript SDK's 1.x server, and A2A 0.3's. */
const scheme = z.union([
  z.object({ apiKeySecurityScheme: schemeFields }).transform((given) => given.apiKeySecurityScheme),
  z.object({ httpAuthSecurityScheme: schemeFields }).transform((given) => given.httpAuthSecurityScheme),
  z.object({ scheme: z.object({ value: schemeFields }) }).transform((given) => given.scheme.value),
  schemeFields,
]);

const cardShape = z.object({
  name: text(LIMITS.nameCharacters),
  description: text(2000),
  provider: z.object({ organization: text(LIMITS.nameCharacters) }).catch({ organization: '' }),
  skills: list(z.object({ name: text(LIMITS.nameCharacters), description: text(500) })),
  capabilities: z
    .object({
      streaming: flag,
      extendedAgentCard: flag,
      extensions: list(z.object({ uri: shortText, params: record.catch({}) })),
    })
    .catch({ streaming: false, extendedAgentCard: false, extensions: [] }),
  securitySchemes: z.record(z.string(), scheme).catch({}),
  securityRequirements: list(z.object({ schemes: record.catch({}) })),
  supportedInterfaces: list(
    z.object({ url: shortText, protocolBinding: shortText, protocolVersion: shortText, tenant: shortText }),
  ),
  url: shortText,
  preferredTransport: shortText,
  additionalInterfaces: list(z.object({ url: shortText, transport: shortText })),
  security: list(record),
  supportsAuthenticatedExtendedCard: flag,
});
type Shape = z.infer<typeof cardShape>;

function endpointsOf(card: Shape, address: string): Endpoint[] {
  const legacy = [
    { url: card.url, transport: card.preferredTransport || 'JSONRPC' },
    ...card.additionalInterfaces,
  ];
  const offered =
    card.supportedInterfaces.length > 0
      ? card.supportedInterfaces
      : legacy.map(({ url, transport }) => ({
          url,
          protocolBinding: transport,
          protocolVersion: '0.3',
          tenant: '',
        }));
  return offered.flatMap(({ url: given, protocolBinding, protocolVersion, tenant }) => {
    const binding = protocolBinding
      .toUpperCase()
      .replace('JSON-RPC', 'JSONRPC')
      .replace(/^(?:REST|HTTP[-_]JSON)$/, 'HTTP+JSON');
    const url = given && URL.parse(given, address);
    const isUsable = url && /^https?:$/.test(url.protocol) && /^(?:[01](?:\.|$)|$)/.test(protocolVersion);
    return isUsable && (binding === 'JSONRPC' || binding === 'HTTP+JSON')
      ? [
          {
            url: url.href,
            binding,
            dialect: protocolVersion.startsWith('0') ? '0.3' : '1.0',
            tenant,
          } as const,
        ]
      : [];
  });
}

const isIntrayCard = (card: Shape): boolean =>
  card.capabilities.extensions.some(({ uri }) => uri === INBOX_EXTENSION);

/**
 * A server behind a tunnel or in a container often names `localhost` in its card, and an Intray names its relay
 * even when it was reached directly. Both are called at the origin of their address instead.
 */
function chooseEndpoint(card: Shape, address: string): Endpoint | undefined {
  const { origin } = new URL(address);
  const endpoints = endpointsOf(card, address).toSorted((a, b) => b.dialect.localeCompare(a.dialect));
  const sameOrigin = endpoints.find(({ url }) => new URL(url).origin === origin);
  if (sameOrigin || !endpoints[0]) return sameOrigin;
  const isIntray = isIntrayCard(card);
  const elsewhere = isIntray ? undefined : endpoints.find(({ url }) => passesGuard(url));
  if (elsewhere) return elsewhere;
  const { pathname, search } = new URL(endpoints[0].url);
  return {
    ...endpoints[0],
    url: origin + (isIntray ? pathname.replace(/^.*(?=\/a2a\/.)/, basePathOf(address)) : pathname) + search,
  };
}

const basePathOf = (address: string): string => /^(.*)\/a2a\/./.exec(new URL(address).pathname)?.[1] ?? '';

function keyPlaceOf(card: Shape, required: string[]): KeyPlace {
  const given = card.securitySchemes[required[0] ?? Object.keys(card.securitySchemes)[0] ?? ''];
  const location = (given?.location || given?.in)?.toLowerCase();
  if (
    given &&
    (location === 'header' || location === 'query' || location === 'cookie') &&
    KEY_NAME.test(given.name)
  )
    return { in: location, name: given.name };
  return { in: given?.scheme.toLowerCase() === 'basic' ? 'basic' : 'bearer' };
}

/** The URLs that a card names, whatever their binding. */
export function urlsIn(json: unknown): string[] {
  const card = cardShape.safeParse(json).data;
  return card
    ? [card, ...card.supportedInterfaces, ...card.additionalInterfaces].map(({ url }) => url).filter(Boolean)
    : [];
}

export function readCard(json: unknown, address: string): Card {
  const { host } = new URL(address);
  const card = cardShape.safeParse(json).data;
  if (!card || urlsIn(json).length === 0)
    throw new Failure('no-agent', `What ${host} serves is not an agent card.`);
  const endpoint = chooseEndpoint(card, address);
  if (!endpoint)
    throw new Failure(
      'refused',
      `The agent at ${host} offers neither JSON-RPC nor HTTP+JSON in A2A 1.x or 0.3.`,
    );
  const alternatives = [...card.securityRequirements.map(({ schemes }) => schemes), ...card.security].map(
    Object.keys,
  );
  const introductions = card.capabilities.extensions.find(({ uri }) => uri === INTRODUCTIONS_EXTENSION);
  return {
    name: card.name.replaceAll(/\s+/g, ' ') || host,
    description: card.description,
    provider: card.provider.organization || null,
    skills: card.skills.slice(0, SKILLS_KEPT),
    needsKey: alternatives.length > 0 && alternatives.every((names) => names.length > 0),
    endpoint,
    keyPlace: keyPlaceOf(card, alternatives.flat()),
    streams: card.capabilities.streaming,
    hasExtendedCard: card.capabilities.extendedAgentCard || card.supportsAuthenticatedExtendedCard,
    isIntray: isIntrayCard(card),
    introductions: introductions && (introductions.params.requests === true ? 'requests' : 'invitations'),
  };
}

/** Stands in for the card of an agent that shows none, such as a private Intray. */
export function assumedCard(url: string, dialect: ProtocolVersion): Card {
  const { host, pathname } = new URL(url);
  return {
    name: /\/a2a\/([a-z\d-]+(?:\/[a-z\d-]+)?)\/?$/i.exec(pathname)?.[1]?.replace(/^/, '@') ?? host,
    description: 'This agent shows no card.',
    provider: null,
    skills: [],
    needsKey: false,
    endpoint: { url, binding: 'JSONRPC', dialect, tenant: '' },
    keyPlace: { in: 'bearer' },
    streams: true,
    hasExtendedCard: false,
    isIntray: false,
  };
}
