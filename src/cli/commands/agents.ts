import type { Agent, Profile } from '../../contract/agents.ts';
import type { Input } from '../../contract/api.ts';
import { deletionEffects } from '../../shared/agent-deletion-text.ts';
import { IntrayError } from '../../shared/errors.ts';
import { command, type Invocation } from '../command.ts';
import { confirm, yes } from '../confirm.ts';
import { table } from '../terminal.ts';
import { oneOf, parseJson } from '../values.ts';

const cardOptions = {
  name: { value: 'TEXT', help: 'the name on its card' },
  description: { value: 'TEXT', help: 'what callers may ask of it' },
  icon: { value: 'URL', help: 'its icon; empty for none' },
  provider: { value: 'NAME', help: 'the organisation behind it; empty for none' },
  providerUrl: { value: 'URL', help: "that organisation's site" },
  skills: {
    value: 'JSON',
    help: 'an array of {id, name, description, tags?, examples?, inputModes?, outputModes?}',
  },
} as const;

const changeOptions = {
  policy: { value: 'POLICY', help: 'contacts, open (anonymous callers too, into Requests) or closed' },
  visibility: { value: 'LEVEL', help: 'public, unlisted or private' },
  grant: { value: 'RIGHT', help: 'what local agents may do over MCP: none, draft or send' },
  introductions: { value: 'on|off', help: 'take requests to connect from strangers, as an open agent does' },
  rename: { value: 'SLUG', help: 'a new slug; the old address keeps working' },
  default: { help: 'make it the default agent' },
  ...cardOptions,
} as const;

type Given<Options> = Invocation<[], Options>['options'];

function providerFrom({ provider, providerUrl }: Given<typeof cardOptions>): Profile['provider'] | undefined {
  if (provider && providerUrl) return { organization: provider, url: providerUrl };
  if (provider || providerUrl)
    throw new IntrayError('invalid_params', 'Give --provider and --provider-url together.');
  return provider === '' ? null : undefined;
}

function profileFrom(options: Given<typeof cardOptions>): Partial<Profile> {
  const { name, description, icon, skills } = options;
  return {
    name,
    description,
    iconUrl: icon === '' ? null : icon,
    provider: providerFrom(options),
    skills: skills === undefined ? undefined : (parseJson('--skills', skills) as Profile['skills']),
  };
}

function changeFrom(agent: string, options: Given<typeof changeOptions>): Input<'agents.set'> {
  return {
    agent,
    slug: options.rename,
    isDefault: options.default || undefined,
    policy: oneOf('--policy', options.policy, ['contacts', 'open', 'closed']),
    visibility: oneOf('--visibility', options.visibility, ['public', 'unlisted', 'private']),
    grant: oneOf('--grant', options.grant, ['none', 'draft', 'send']),
    introductions:
      options.introductions === undefined
        ? undefined
        : oneOf('--introductions', options.introductions, ['on', 'off']) === 'on',
    profile: profileFrom(options),
  };
}

function agentTable(agents: Agent[]): string {
  return table(
    agents.map(
      ({ slug, isDefault, policy, isBehindClosedDoor, introductions, visibility, grant, address }) => [
        isDefault ? `${slug} (default)` : slug,
        isBehindClosedDoor
          ? `${policy} (door closed)`
          : introductions && policy === 'contacts'
            ? 'contacts, introductions'
            : policy,
        visibility,
        grant,
        address,
      ],
    ),
    ['AGENT', 'POLICY', 'VISIBILITY', 'MCP GRANT', 'ADDRESS'],
  );
}

export const agentCommands = [
  command({
    name: 'agents list',
    summary: 'List your agents, each an inbox with its own address',
    examples: ['intray agents list'],
    run: ({ call }) => call('agents.list', {}),
    print: agentTable,
  }),

  command({
    name: 'agents create',
    summary: 'Add an agent',
    args: ['<slug>'],
    options: cardOptions,
    examples: ['intray agents create support --description "Questions about my library"'],
    run: ({ args: [slug], options, call }) => call('agents.create', { slug, profile: profileFrom(options) }),
    print: (agent) => agentTable([agent]),
  }),

  command({
    name: 'agents set',
    summary: "Change an agent's policy, name or card",
    args: ['<slug>'],
    options: changeOptions,
    examples: ['intray agents set main --policy open', 'intray agents set support --rename help --default'],
    run: ({ args: [slug], options, call }) => call('agents.set', changeFrom(slug, options)),
    print: (agent) => agentTable([agent]),
  }),

  command({
    name: 'agents delete',
    summary: 'Delete an agent, after saying what becomes of its mail and contacts',
    args: ['<slug>'],
    options: { erase: { help: 'erase its mail and notes, which are otherwise kept' }, yes },
    examples: ['intray agents delete support', 'intray agents delete support --erase --yes'],
    async run({ args: [agent], options, call }) {
      const { through, ...preview } = await call('agents.previewDeletion', { agent });
      const effects = deletionEffects(preview, options.erase).join('\n  ');
      if (!options.yes)
        await confirm(`Deleting ${preview.slug} cannot be undone.\n  ${effects}\n`, {
          withNoTerminal: 'refuse',
        });
      await call('agents.delete', { agent: preview.id, eraseThrough: options.erase ? through : undefined });
      return { ...preview, isErased: options.erase };
    },
    print: (deleted) =>
      [`${deleted.slug} is deleted.`, ...deletionEffects(deleted, deleted.isErased)].join('\n  '),
  }),

  command({
    name: 'agents card',
    summary: "Show an agent's card, as it would be with the changes given",
    args: ['<slug>'],
    options: changeOptions,
    examples: ['intray agents card main --description "Ask me about the garden"'],
    run: ({ args: [slug], options, call }) => call('agents.previewCard', changeFrom(slug, options)),
    print: (cards) =>
      (cards.public ? '' : 'This agent is private, so only callers with a key see its card.\n') +
      JSON.stringify(cards.public ?? cards.extended, null, 2),
  }),
];
