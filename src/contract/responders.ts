import { z } from 'zod';
import { MB } from '../shared/limits.ts';
import { baseUrl } from './names.ts';
import { id, nothing, procedure } from './procedure.ts';
import type { Check } from './relay.ts';

export const RESPONDER_LIMITS = {
  /** A full set of attachments as base64, and the text. */
  outputBytes: 32 * MB,
  /** A run gets as many of the thread's latest tasks as fit both of these limits. */
  earlierTasks: 20,
  earlierBytes: MB,
  instructionCharacters: 20_000,
  progressUpdates: 50,
  testSeconds: 120,
} as const;

// An address with a port and no scheme is a server of the owner's own, and those speak plain HTTP.
const serverUrl = z
  .string()
  .trim()
  .transform((rawInput) =>
    /^(?:localhost|[^/]+:(?!443\b)\d+)(?:\/|$)/i.test(rawInput) ? `http://${rawInput}` : rawInput,
  )
  .pipe(baseUrl);

const key = z
  .string()
  .trim()
  .transform((rawInput) => rawInput.replace(/^bearer\s+/i, ''))
  .pipe(z.string().regex(/^[ -~]*$/, 'a key is one line of plain ASCII'))
  .optional();

const command = z
  .array(z.string().regex(/^[^\0]*$/, 'an argument cannot hold a null character'))
  .refine(([name]) => name?.trim(), 'name the program to run');

const variables = z.record(z.string(), z.string().optional());

/**
 * `path` is where a terminal found the program, and is tried before a search by name. `variables` are that
 * terminal's settings for the program's account, and are never read back.
 */
const preset = z.object({
  kind: z.enum(['claude-code', 'codex']),
  path: z.string().optional(),
  variables: variables.optional(),
});
export type Preset = z.infer<typeof preset>;

const program = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('command'), command }),
  preset,
  /** `key` is never read back; leaving it out keeps the stored one while the URL's origin stays the same, and '' drops it. */
  z.object({ kind: z.literal('chat'), url: serverUrl, model: id, key }),
  z.object({ kind: z.literal('a2a'), url: serverUrl, key }),
]);

const responder = z.object({
  agent: id,
  program,
  instructions: z.string().max(RESPONDER_LIMITS.instructionCharacters).default(''),
  /** The full path of a file that is read at each run in place of `instructions`, which then holds its text when it was set. */
  instructionsFile: z.string().trim().min(1).optional(),
  /** Sends without the owner's review; never to anonymous or flagged mail. */
  send: z.boolean().default(false),
  /** Narrows `send` to these contacts: ids or names going in, ids coming out. */
  sendTo: z.array(id).nullable().default(null),
  shareThought: z.boolean().default(false),
  timeoutSeconds: z.int().min(1).max(3600, 'a run may take an hour at most').default(300),
  concurrentRuns: z.int().min(1).max(32).default(2),
  /** 0 means no limit. */
  runsPerHour: z.int().min(0).default(120),
  turnsPerThread: z.int().min(1).default(20),
});
export type Responder = z.infer<typeof responder>;

/** A responder as it is read back, without its key. */
export type SavedResponder = Responder & { id: string; hasKey: boolean };

export type Program = Responder['program'];

/** The working folder, PATH and environment of the shell that set a responder, which the app may not share. */
const shell = z.object({ folder: z.string(), path: z.string(), variables: variables.optional() });
export type ShellContext = z.infer<typeof shell>;

/** What to paste into a host such as Claude Code, and where. */
export interface HostConfig {
  host: string;
  where: string;
  config: string;
}

export const responderProcedures = {
  'responders.list': procedure('owner', nothing).returns<SavedResponder[]>(),
  'responders.set': procedure(
    'owner',
    responder.extend({ shell: shell.optional() }),
  ).returns<SavedResponder>(),
  'responders.remove': procedure('owner', z.object({ agent: id })).returns(),
  /** Tries this set-up on a sample task, and stores nothing. */
  'responders.test': procedure('owner', responder).returns<Check>(),
  /** Says which model and host a preset would send this agent's mail to, or why that cannot be told. */
  'responders.destination': procedure(
    'owner',
    preset.pick({ kind: true }).extend({ agent: id }),
  ).returns<Check>(),
  /** What to paste into each MCP host. */
  'mcp.configs': procedure('owner', nothing).returns<HostConfig[]>(),
};
