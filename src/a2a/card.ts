import { addressOf } from '../shared/address.ts';
import type { ProtocolVersion, JsonObject } from './model/a2a-types.ts';
import { DECISIONS_EXTENSION } from './model/decisions/model.ts';
import { INTRODUCTIONS_EXTENSION } from './model/introductions.ts';
import { type Directory, type DirectoryAgent, takesIntroductions } from './directory.ts';

/** A card with this extension is an Intray's. */
export const INBOX_EXTENSION = 'urn:intray:inbox:v1';

const DESCRIPTION = "A person's inbox. They or their local agent answer each task, minutes or days later.";
const MODES = ['text/plain', 'text/markdown', 'application/json', '*/*'];
export const INBOX_SKILL = {
  id: 'inbox',
  name: 'Leave a task',
  description: 'Send text, files or data. Collect the reply with GetTask, a stream or a webhook.',
  tags: ['inbox'],
};
const POLICIES: Record<DirectoryAgent['policy'], string> = {
  contacts: 'Takes tasks only from callers who hold a key from its owner.',
  open: 'Takes tasks from anyone. Those sent without a key wait until the owner approves them.',
  closed: 'Takes no new tasks for now. Tasks that exist can still be read and continued.',
};
const DECISIONS = {
  uri: DECISIONS_EXTENSION,
  description:
    'Shows an approval or a form in a data part as a card, and answers in the same format. Fails a task at its metadata.intray.deadline (RFC 3339).',
  params: { formats: ['mcp-elicitation', 'langchain', 'agent-inbox', 'adk'] },
};
const API_KEY = { name: 'X-Agent-API-Key', description: "A key from the inbox's owner." };
const BEARER = {
  scheme: 'Bearer',
  description: "A key from the inbox's owner, or the owner's own short-lived JWT.",
};

function securitySchemes(isLegacy: boolean): JsonObject {
  return {
    bearer: { httpAuthSecurityScheme: BEARER, ...(isLegacy && { type: 'http', ...BEARER }) },
    agentApiKey: {
      apiKeySecurityScheme: { location: 'header', ...API_KEY },
      ...(isLegacy && { type: 'apiKey', in: 'header', ...API_KEY }),
    },
  };
}

/** The 0.3 card is the 1.0 card with more fields, since a client that names no version may be of either kind. */
export function buildCard(
  directory: Directory,
  agent: DirectoryAgent,
  { extended, version }: { extended: boolean; version: ProtocolVersion },
): JsonObject {
  const url = addressOf(directory.baseUrl, directory.handle, agent.slug);
  const { policy, profile } = agent;
  const shown = extended || agent.visibility === 'public' ? profile : null;
  const skills = shown?.skills.map((skill) => ({
    ...skill,
    // The specification requires both.
    description: skill.description || skill.name,
    tags: skill.tags.length > 0 ? skill.tags : [skill.id],
  }));
  // Any one entry admits a caller, and an empty one needs no credentials.
  const ways = [['bearer'], ['agentApiKey'], ...(policy === 'open' ? [[]] : [])];

  return {
    name: profile.name,
    description: shown?.description || DESCRIPTION,
    version: '1.0.0',
    ...(shown?.iconUrl && { iconUrl: shown.iconUrl }),
    ...(shown?.provider && { provider: shown.provider }),
    supportedInterfaces: [
      { url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' },
      { url: url.slice(0, -1), protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' },
      { url, protocolBinding: 'JSONRPC', protocolVersion: '0.3' },
    ],
    capabilities: {
      streaming: true,
      pushNotifications: true,
      extendedAgentCard: true,
      extensions: [
        { uri: INBOX_EXTENSION, description: POLICIES[policy], params: { policy } },
        DECISIONS,
        {
          uri: INTRODUCTIONS_EXTENSION,
          description: 'Connects with another inbox, so that each can write to the other.',
          params: { requests: takesIntroductions(agent) },
        },
      ],
    },
    securitySchemes: securitySchemes(version === '0.3'),
    securityRequirements: ways.map((names) => ({
      schemes: Object.fromEntries(names.map((name) => [name, { list: [] }])),
    })),
    defaultInputModes: MODES,
    defaultOutputModes: MODES,
    skills: skills?.length ? skills : [INBOX_SKILL],
    ...(version === '0.3' && {
      protocolVersion: '0.3.0',
      url,
      preferredTransport: 'JSONRPC',
      supportsAuthenticatedExtendedCard: true,
      security: ways.map((names) => Object.fromEntries(names.map((name) => [name, []]))),
    }),
  };
}
