// Validates a Task or Message from another agent, and reduces it to what Intray reads.
import { hash } from 'node:crypto';
import { z } from 'zod';
import { LIMITS } from '../../shared/limits.ts';
import {
  type Json,
  type WirePart,
  PARTIAL_HISTORY,
  STATES_BY_A2A_NAME,
  type TaskState,
  type A2aState,
} from '../model/a2a-types.ts';

const ID_CHARACTERS = 2048;
const MAX_PARAGRAPH_PARTS = 8;

export interface RemoteMessage {
  /** A message's id, or an artifact's. */
  id: string;
  parts: WirePart[];
}

export interface RemoteTask {
  /** Null if the agent answered with a Message and made no task. */
  taskId: string | null;
  contextId: string | null;
  state: TaskState;
  /** A hash that changes whenever the status does. */
  fingerprint: string;
  status: RemoteMessage | undefined;
  /** The agent's own messages, oldest first. */
  history: RemoteMessage[];
  /** The history's last message, unless it is ours. */
  lastMessage?: RemoteMessage;
  artifacts: RemoteMessage[];
  /** How many messages the history had, ours too. */
  historyLength: number;
  /** Some of the history is missing, and may be had later. */
  isPartial: boolean;
}

export const fingerprintOf = (value: unknown): string =>
  hash('sha256', JSON.stringify(value), 'base64url').slice(0, 16);

const label = z
  .string()
  .transform((given) => given.slice(0, 255).toWellFormed())
  .optional();
const details = { filename: label, mediaType: label };
const part = z.union([
  z.object({ text: z.string(), ...details }),
  z.object({ raw: z.string(), ...details }),
  z.object({ url: z.string(), ...details }),
  // The SDK drops `data: null`, which leaves a part with no content.
  z.object({ data: z.custom<Json>().default(null), ...details }),
]);
const parts = z.array(part).default([]);
const id = z.string().max(ID_CHARACTERS);
const message = z.object({
  messageId: id.default(''),
  role: z.string().optional(),
  contextId: id.optional(),
  parts,
});
const task = z.object({
  id: id.min(1),
  contextId: id.optional(),
  status: z.object({
    state: z.string().optional(),
    message: message.optional(),
    timestamp: z.string().optional(),
  }),
  history: z.array(message).default([]),
  artifacts: z.array(z.object({ artifactId: id.default(''), parts })).default([]),
  metadata: z.record(z.string(), z.unknown()).default({}),
});

/** Servers store a streamed artifact as one part per chunk. Many parts, or spaces at their edges, are a sign of that. */
function joinChunks(given: WirePart[]): WirePart[] {
  const texts = given.flatMap((each) => ('text' in each ? each.text : []));
  const areChunks = texts.length > MAX_PARAGRAPH_PARTS || texts.some((text) => text !== text.trim());
  if (!areChunks) return given;
  const joined: WirePart[] = [];
  for (const each of given) {
    const last = joined.at(-1);
    if (last && 'text' in last && 'text' in each) last.text += each.text;
    else joined.push({ ...each });
  }
  return joined;
}

const remoteMessageOf = ({ messageId, parts: content }: z.infer<typeof message>): RemoteMessage => ({
  id: messageId,
  parts: content,
});

/** `json` is an A2A 1.0 Task. */
export function readTask(json: unknown): RemoteTask {
  const { id: taskId, contextId = null, status, history, artifacts, metadata } = task.parse(json);
  const last = history.at(-1);
  return {
    taskId,
    contextId,
    state: (STATES_BY_A2A_NAME[status.state as A2aState] as TaskState | undefined) ?? 'working',
    fingerprint: fingerprintOf([status.state, status.timestamp, status.message?.messageId]),
    status:
      status.message && status.message.role !== 'ROLE_USER' ? remoteMessageOf(status.message) : undefined,
    history: history.filter(({ role }) => role === 'ROLE_AGENT').map(remoteMessageOf),
    lastMessage: last?.role === 'ROLE_AGENT' ? remoteMessageOf(last) : undefined,
    artifacts: artifacts.map((each) => ({
      id: `artifact ${each.artifactId}`,
      parts: joinChunks(each.parts),
    })),
    historyLength: history.length,
    isPartial: metadata[PARTIAL_HISTORY] === true,
  };
}

/** A Message with no task is the whole answer, so it reads as a completed task. */
export function readMessage(json: unknown): RemoteTask {
  const parsed = message.parse(json);
  const status = remoteMessageOf(parsed);
  const contextId = parsed.contextId ?? null;
  return {
    taskId: null,
    contextId,
    state: 'completed',
    fingerprint: '',
    status,
    history: [],
    artifacts: [],
    historyLength: 0,
    isPartial: false,
  };
}

const asFile = (filename: string, mediaType: string, content: string): WirePart => ({
  filename,
  mediaType,
  raw: Buffer.from(content).toString('base64'),
});

/** Keeps a reply within the limits of any other message. What is past them becomes a file, so nothing is lost. */
export function withinLimits(given: WirePart[]): WirePart[] {
  const texts = given.flatMap((each) => ('text' in each ? each.text : []));
  const text = texts.join('\n\n');
  const fitted: WirePart[] =
    text.length <= LIMITS.textCharacters
      ? given
      : [
          { text: `${text.slice(0, LIMITS.textCharacters - 1).toWellFormed()}…` },
          asFile('whole-text.txt', 'text/plain', text),
          ...given.filter((each) => !('text' in each)),
        ];
  if (fitted.length <= LIMITS.parts) return fitted;
  const rest = JSON.stringify(fitted.slice(LIMITS.parts - 1));
  return [...fitted.slice(0, LIMITS.parts - 1), asFile('other-parts.json', 'application/json', rest)];
}
