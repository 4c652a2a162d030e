import { z } from 'zod';
import { displayName, slug } from './names.ts';
import { id, nothing, procedure } from './procedure.ts';
import type { AgentContents } from '../shared/agent-deletion-text.ts';
import type { JsonObject } from '../a2a/model/a2a-types.ts';

export const policy = z.enum(['contacts', 'open', 'closed']);
export const visibility = z.enum(['public', 'unlisted', 'private']);
/** What local agents that connect over MCP may do in an agent's inbox. `draft` includes reading. */
export const grant = z.enum(['none', 'draft', 'send']);
export type Grant = z.infer<typeof grant>;

const webUrl = z.url({ protocol: /^https?$/ }).max(2048);
const description = z.string().trim().max(2000);

const mediaTypes = z.array(displayName).max(20).optional();

const skill = z.object({
  id: displayName,
  name: displayName,
  description,
  tags: z.array(displayName).max(20).default([]),
  examples: z.array(description).max(20).default([]),
  inputModes: mediaTypes,
  outputModes: mediaTypes,
});

export const profile = z.object({
  name: displayName,
  description,
  iconUrl: webUrl.nullable(),
  provider: z.object({ organization: displayName, url: webUrl }).nullable(),
  skills: z.array(skill).max(50),
});
export type Profile = z.infer<typeof profile>;

/** Stricter than `profile`, which must also read what is already stored. */
const profileChange = profile
  .extend({
    skills: z
      .array(skill.strict())
      .max(50)
      .superRefine((skills, context) => {
        for (const [index, each] of skills.entries())
          if (skills.findIndex((other) => other.id === each.id) < index)
            context.addIssue({
              code: 'custom',
              path: [index, 'id'],
              message: `two skills have the id "${each.id}"`,
            });
      }),
  })
  .partial();

export interface Agent {
  id: string;
  slug: string;
  /** Earlier slugs, whose addresses still work. */
  aliases: string[];
  isDefault: boolean;
  /** The address to give out: the public one when there is one. */
  address: string;
  policy: z.infer<typeof policy>;
  /** Its policy is `open`, but the door is closed, so callers with no key are refused. */
  isBehindClosedDoor: boolean;
  visibility: z.infer<typeof visibility>;
  grant: Grant;
  /** It takes strangers' requests to connect, as an open agent does anyway. */
  introductions: boolean;
  profile: Profile;
}

/** `agent` is a slug, an earlier slug or an id. */
const agentChange = z.object({
  agent: id,
  slug: slug.optional(),
  isDefault: z.literal(true).optional(),
  policy: policy.optional(),
  visibility: visibility.optional(),
  grant: grant.optional(),
  introductions: z.boolean().optional(),
  profile: profileChange.optional(),
});

export interface DeletionPreview extends AgentContents {
  id: string;
  slug: string;
  /** Marks the latest task that is counted here. */
  through: number;
}

export const agentProcedures = {
  'agents.list': procedure('owner', nothing).returns<Agent[]>(),
  'agents.create': procedure('owner', z.object({ slug, profile: profileChange.optional() })).returns<Agent>(),
  'agents.set': procedure('owner', agentChange).returns<Agent>(),
  'agents.previewDeletion': procedure('owner', z.object({ agent: id })).returns<DeletionPreview>(),
  /** Its mail and notes are kept, unless `eraseThrough` is a preview's `through`. Mail that came after that is always kept. */
  'agents.delete': procedure(
    'owner',
    z.object({ agent: id, eraseThrough: z.int().min(0).optional() }),
  ).returns(),
  /** The cards as they would be after this change, which is not stored. `public` is null for a private agent. */
  'agents.previewCard': procedure('owner', agentChange).returns<{
    public: JsonObject | null;
    extended: JsonObject;
  }>(),
};
