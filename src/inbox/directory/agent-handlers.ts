import type { Directory, DirectoryAgent } from '../../a2a/directory.ts';
import type { Agent } from '../../contract/agents.ts';
import type { ParsedInput } from '../../contract/api.ts';
import type { JsonObject } from '../../a2a/model/a2a-types.ts';
import type { Handlers } from '../core/handlers.ts';
import { type DirectoryCore, effectivePolicy } from './directory.ts';
import { withoutUndefined } from '../core/values.ts';
import {
  type AgentRecord,
  createAgent,
  defaultAgentName,
  findAgent,
  listAgents,
  requireFreeSlug,
  saveAgent,
} from './agents.ts';

export type BuildCard = (directory: Directory, agent: DirectoryAgent, extended: boolean) => JsonObject;

export function agentHandlers(
  { store, clock, settings, directory }: DirectoryCore,
  buildCard: BuildCard,
): Handlers<`agents.${'list' | 'create' | 'set' | 'previewCard'}`> {
  function toAgent({ updatedAt: _, ...agent }: AgentRecord): Agent {
    const isBehindClosedDoor = effectivePolicy(agent.policy, settings.get()) !== agent.policy;
    return { ...agent, address: directory.address(agent.slug), isBehindClosedDoor };
  }

  function withChange({ agent: name, profile, ...change }: ParsedInput<'agents.set'>): AgentRecord {
    const agent = findAgent(store, name);
    const next = { ...agent, ...withoutUndefined(change), updatedAt: clock.now() };
    requireFreeSlug(store, next.slug, agent.id);
    next.aliases = [...agent.aliases, agent.slug].filter((slug) => slug !== next.slug);
    next.profile = { ...agent.profile, ...withoutUndefined(profile ?? {}) };
    const { handle } = settings.get();
    if (next.profile.name === defaultAgentName(handle, agent.slug))
      next.profile.name = defaultAgentName(handle, next.slug);
    return next;
  }

  return {
    'agents.list': () => listAgents(store).map(toAgent),
    'agents.create': ({ slug, profile }) =>
      store.write((tx) => {
        directory.touch(tx);
        const { handle } = settings.get();
        return toAgent(
          createAgent(tx, { handle, slug, profile: withoutUndefined(profile ?? {}), now: clock.now() }),
        );
      }),
    'agents.set': (change) =>
      store.write((tx) => {
        const agent = withChange(change);
        saveAgent(tx, agent);
        directory.touch(tx);
        return toAgent(agent);
      }),
    'agents.previewCard'(change) {
      const changed = withChange(change);
      const introductions = changed.introductions && !settings.get().doorClosed;
      const agent = { ...changed, introductions, policy: effectivePolicy(changed.policy, settings.get()) };
      return {
        public: agent.visibility === 'private' ? null : buildCard(directory.get(), agent, false),
        extended: buildCard(directory.get(), agent, true),
      };
    },
  };
}
