import { z } from 'zod';
import { baseUrl } from './names.ts';
import { id, nothing, procedure } from './procedure.ts';
import type { Check } from './relay.ts';

const program = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('command'), command: z.array(z.string()).min(1) }),
  z.object({ kind: z.literal('claude-code') }),
  z.object({ kind: z.literal('codex') }),
  /** `key` is never read back; leaving it out keeps the stored one while the URL's origin stays the same. */
  z.object({ kind: z.literal('chat'), url: baseUrl, model: id, key: z.string().optional() }),
  z.object({ kind: z.literal('a2a'), url: baseUrl, key: z.string().optional() }),
]);

const responder = z.object({
  agent: id,
  program,
  instructions: z.string().max(20_000).default(''),
  /** Sends without the owner's review; never to anonymous or flagged mail. */
  send: z.boolean().default(false),
  /** Narrows `send` to these contact ids. */
  sendTo: z.array(id).nullable().default(null),
  shareThought: z.boolean().default(false),
  timeoutSeconds: z.int().min(1).max(3600).default(300),
  concurrentRuns: z.int().min(1).max(32).default(2),
  /** 0 is no limit. */
  runsPerHour: z.int().min(0).default(120),
  turnsPerThread: z.int().min(1).default(20),
});
export type Responder = z.infer<typeof responder>;

export const responderProcedures = {
  'responders.list': procedure('owner', nothing).returns<(Responder & { id: string })[]>(),
  'responders.set': procedure('owner', responder).returns<Responder & { id: string }>(),
  'responders.remove': procedure('owner', z.object({ agent: id })).returns(),
  /** Tries this set-up on a sample task, and stores nothing. */
  'responders.test': procedure('owner', responder).returns<Check>(),
  /** What to paste into each MCP host. */
  'mcp.configs': procedure('owner', nothing).returns<{ host: string; where: string; config: string }[]>(),
};
