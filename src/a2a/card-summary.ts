// What the page, the MCP tools and the OpenAPI description say of an agent. It is read from a card, so it shows no more.
import type { Profile } from '../contract/agents.ts';
import { INBOX_SKILL } from './card.ts';
import type { DirectoryAgent } from './directory.ts';
import type { JsonObject } from './model/a2a-types.ts';

export interface CardSummary {
  name: string;
  description: string;
  address: string;
  provider: Profile['provider'];
  /** Only those that the owner wrote. */
  skills: Profile['skills'];
  policy: DirectoryAgent['policy'];
  policyText: string;
}

interface BuiltCard extends Pick<Profile, 'name' | 'description' | 'skills'> {
  provider?: Profile['provider'];
  supportedInterfaces: [{ url: string }];
  capabilities: { extensions: [{ description: string; params: Pick<DirectoryAgent, 'policy'> }] };
}

/** Takes what `buildCard` made. */
export function summaryOf(card: JsonObject): CardSummary {
  const built = card as unknown as BuiltCard;
  const [inbox] = built.capabilities.extensions;
  return {
    name: built.name,
    description: built.description,
    address: built.supportedInterfaces[0].url,
    provider: built.provider ?? null,
    skills: built.skills
      .filter((skill) => skill !== INBOX_SKILL)
      .map((skill) => ({ ...skill, description: skill.description === skill.name ? '' : skill.description })),
    policy: inbox.params.policy,
    policyText: inbox.description,
  };
}
