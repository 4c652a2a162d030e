// A preset runs without its owner's settings, which may add tools and hooks. These functions carry over the
// part of those settings that says where mail goes: the provider, the model and the sign-in.
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { IntrayError, messageOf } from '../../../shared/errors.ts';

export type Variables = Record<string, string | undefined>;

export interface Account {
  /** The variables of the given environment that the account needs. */
  inherited: Variables;
  /** Variables that come from its settings, and win over those. */
  env: Variables;
  args: string[];
  /** The model and the host that get the mail, in words for the owner. */
  destination: string;
}

const NETWORK = /^(?:(?:HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR))$/i;
const CLOUD_SIGN_IN = /^(?:AWS_|AZURE_|GOOGLE_|GCLOUD_|CLOUDSDK_|CLOUD_ML_|VERTEX_)/;
const CLAUDE_ACCOUNT =
  /^(?:ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(?:OAUTH_TOKEN|USE_\w+|SKIP_\w+_AUTH|CLIENT_\w+|DISABLE_\w+)|DISABLE_\w+)$/;
const CODEX_ACCOUNT = /^(?:CODEX_(?:HOME|API_KEY|CA_CERTIFICATE|OSS_\w+)|OPENAI_\w+)$/;

const CLAUDE_CLOUDS = {
  BEDROCK: 'Amazon Bedrock',
  VERTEX: 'Google Vertex AI',
  FOUNDRY: 'Microsoft Foundry',
};

const CLAUDE_MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

const text = z.string().optional();
const anything = z.unknown().optional();

const claudeSettings = z.object({
  env: z.record(z.string(), z.coerce.string()).optional(),
  model: text,
  modelOverrides: anything,
  apiKeyHelper: anything,
  awsAuthRefresh: anything,
  awsCredentialExport: anything,
  gcpAuthRefresh: anything,
  forceLoginMethod: anything,
  forceLoginOrgUUID: anything,
});

const codexChoice = z.object({
  model: text,
  model_provider: text,
  openai_base_url: text,
  chatgpt_base_url: text,
  model_reasoning_effort: anything,
  model_context_window: anything,
  model_catalog_json: anything,
  cli_auth_credentials_store: anything,
  forced_login_method: anything,
  forced_chatgpt_workspace_id: anything,
});

const headers = z.record(z.string(), z.string()).optional();
const codexProvider = z.looseObject({
  base_url: text,
  env_key: text,
  experimental_bearer_token: text,
  http_headers: headers,
  env_http_headers: headers,
});

const codexConfig = codexChoice.extend({
  profile: text,
  profiles: z.record(z.string(), codexChoice).optional(),
  model_providers: z.record(z.string(), codexProvider).optional(),
});

function pick(variables: Variables, isWanted: (name: string) => boolean): Variables {
  return Object.fromEntries(Object.entries(variables).filter(([name]) => isWanted(name)));
}

/** A file that is there and cannot be understood stops the run, since the default may be a vendor that the owner avoids. */
function readSettings<Schema extends z.ZodType>(
  path: string,
  parse: (source: string) => unknown,
  schema: Schema,
): z.output<Schema> {
  try {
    const source = new TextDecoder().decode(readFileSync(path));
    return schema.parse(source.trim() === '' ? {} : parse(source));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return schema.parse({});
    // A parser's later lines quote the file, which may hold a key.
    const cause = (
      error instanceof z.ZodError ? `check ${error.issues[0]?.path.join('.')}` : messageOf(error)
    ).split(/\n|, "|, \.\.\./)[0];
    throw new IntrayError(
      'invalid_params',
      `${path} cannot be read (${cause}), so Intray cannot tell which model you chose, and sends it no mail.`,
    );
  }
}

function destinationOf(model: string | undefined, provider: string): string {
  return `${model || 'its default model'} at ${URL.parse(provider)?.host || provider}`;
}

export function claudeAccount(variables: Variables): Account {
  const folder = variables.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
  const { env: own = {}, ...settings } = readSettings(
    join(folder, 'settings.json'),
    JSON.parse,
    claudeSettings,
  );
  // Claude Code applies an organisation's settings by itself. They are read only to name the destination.
  const managedFolder = CLAUDE_MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code';
  const managed = readSettings(join(managedFolder, 'managed-settings.json'), JSON.parse, claudeSettings);
  const inForce: Variables = { ...variables, ...own, ...managed.env };
  const cloud = Object.entries(CLAUDE_CLOUDS).find(([name]) =>
    /^(?:1|true|yes|on)$/i.test(inForce[`CLAUDE_CODE_USE_${name}`] ?? ''),
  );
  const isWanted = (name: string): boolean =>
    NETWORK.test(name) || CLAUDE_ACCOUNT.test(name) || (cloud !== undefined && CLOUD_SIGN_IN.test(name));
  const provider = cloud
    ? inForce[`ANTHROPIC_${cloud[0]}_BASE_URL`] || cloud[1]
    : inForce.ANTHROPIC_BASE_URL || 'Anthropic';
  return {
    inherited: pick(variables, isWanted),
    env: pick(own, isWanted),
    args: ['--settings', JSON.stringify(settings)],
    destination: destinationOf(inForce.ANTHROPIC_MODEL || managed.model || settings.model, provider),
  };
}

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}=${inlineToml(member)}`).join(',')}}`;
}

/** Every user of the machine can read a command line, so a provider's secrets go into `env` instead. */
function withSecretsIn(
  env: Variables,
  given: z.output<typeof codexProvider>,
): z.output<typeof codexProvider> {
  const { experimental_bearer_token: token, http_headers = {}, ...provider } = given;
  function variableFor(secret: string): string {
    const name = `INTRAY_PROVIDER_${Object.keys(env).length}`;
    env[name] = secret;
    return name;
  }
  const moved = Object.entries(http_headers).map(([header, value]) => [header, variableFor(value)] as const);
  return {
    ...provider,
    env_key: provider.env_key ?? (token && variableFor(token)),
    env_http_headers:
      moved.length > 0
        ? { ...Object.fromEntries(moved), ...provider.env_http_headers }
        : provider.env_http_headers,
  };
}

export function codexAccount(variables: Variables): Account {
  const path = join(variables.CODEX_HOME || join(homedir(), '.codex'), 'config.toml');
  const { profile, profiles, model_providers, ...base } = readSettings(path, parseToml, codexConfig);
  const profiled = profile === undefined ? {} : profiles?.[profile];
  if (!profiled)
    throw new IntrayError(
      'invalid_params',
      `${path} names the profile "${profile}" and does not define it, so Intray sends Codex no mail.`,
    );
  const choice = { openai_base_url: variables.OPENAI_BASE_URL || undefined, ...base, ...profiled };
  const id = choice.model_provider ?? 'openai';
  const provider = model_providers?.[id];
  const named = [provider?.env_key, ...Object.values(provider?.env_http_headers ?? {})];
  const env: Variables = {};
  const carried = { ...choice, model_providers: provider && { [id]: withSecretsIn(env, provider) } };
  const isWanted = (name: string): boolean =>
    NETWORK.test(name) ||
    CODEX_ACCOUNT.test(name) ||
    named.includes(name) ||
    (id.includes('bedrock') && CLOUD_SIGN_IN.test(name));
  // A provider of the owner's own that names no address is OpenAI too.
  const builtIn = id === 'openai' ? choice.openai_base_url || choice.chatgpt_base_url || 'OpenAI' : id;
  return {
    inherited: pick(variables, isWanted),
    env,
    args: Object.entries(carried).flatMap(([key, value]) =>
      value === undefined ? [] : ['-c', `${key}=${inlineToml(value)}`],
    ),
    destination: destinationOf(
      choice.model,
      provider?.base_url ?? (provider && !id.includes('bedrock') ? 'OpenAI' : builtIn),
    ),
  };
}
