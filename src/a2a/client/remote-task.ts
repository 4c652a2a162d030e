// Reads a Task, Message or event from another agent, in any version and binding, and reduces it to what Intray uses.
// It is written by hand, since a schema library takes seconds over an answer of many small parts.
import { hash } from 'node:crypto';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { ReceivedFile } from '../codecs/base64.ts';
import { isObject } from '../codecs/json.ts';
import {
  A2A_STATES,
  NUMBERED_STATES,
  isTerminalOrInterrupted,
  type Json,
  type JsonObject,
  type Part,
  PARTIAL_HISTORY,
  type TaskState,
  type WirePart,
} from '../model/a2a-types.ts';
import { KEY_OFFER, keyInOffer } from '../model/strangers.ts';
import { addParts, TokenJoiner } from './fragments.ts';
import { OUT_OF_OFFICE } from '../model/out-of-office.ts';

const ID_CHARACTERS = 2048;
/** In one answer, once its chunks and tokens are joined. */
const MOST_PARTS = 5000;
/** Reading this many messages or parts takes a few milliseconds. */
const ITEMS_PER_STEP = 5000;

/** A long file has been stored, and a short one is still base64. */
export type RemotePart = (Part | WirePart) & {
  /** A call that the agent made to a tool of its own, or its result. */
  isToolCall?: true;
  /** The SHA-256 of a stored file's base64, once the outbox has worked it out. */
  digest?: string;
};

export interface RemoteMessage {
  /** A message's id, or an artifact's. */
  id: string;
  parts: RemotePart[];
  /** It was a run of messages, one a token. */
  isJoined?: boolean;
}

/** A message as it was sent, with the agent's reasoning set apart. */
export interface GivenRemoteMessage extends RemoteMessage {
  thought: string;
  isOurs: boolean;
  /** A key that another Intray offered. It is left out of `parts`, so that it enters no history. */
  offeredKey?: string;
  /** What another Intray's receipt says of its owner's absence. */
  outOfOffice?: string;
}

/** A task as it was sent, or what one event says of it. */
export interface RemoteTask {
  state: TaskState;
  /** A hash that changes whenever the status does. */
  fingerprint: string;
  status: GivenRemoteMessage | undefined;
  /** Null if the agent answered with a Message and made no task. */
  taskId: string | null;
  contextId: string | null;
  /** Both sides' messages, oldest first. */
  history: GivenRemoteMessage[];
  artifacts: GivenRemoteMessage[];
  /** Some of the history is missing, and may be had later. */
  isPartial: boolean;
}

export type RemoteEvent =
  | { type: 'task' | 'message' | 'statusUpdate'; task: RemoteTask }
  | { type: 'artifactUpdate'; artifact: GivenRemoteMessage; append: boolean };

export const fingerprintOf = (value: unknown): string =>
  hash('sha256', JSON.stringify(value), 'base64url').slice(0, 16);

function objectAt(value: Json | undefined, name: string): JsonObject {
  if (!isObject(value)) throw new Error(`${name} is not an object`);
  return value;
}

function listAt(value: Json | undefined, name: string): Json[] {
  if (value !== undefined && value !== null && !Array.isArray(value))
    throw new Error(`${name} is not a list`);
  return value ?? [];
}

function idAt(value: Json | undefined): string {
  const id = value ?? '';
  if (typeof id !== 'string' || id.length > ID_CHARACTERS) throw new Error('an id is not a short string');
  return id;
}

const label = (value: Json | undefined): string | undefined =>
  (typeof value === 'string' && value.slice(0, 255).toWellFormed()) || undefined;

function readContent(part: JsonObject, file: JsonObject, isProto: boolean): RemotePart {
  if (typeof part.text === 'string') return { text: part.text };
  const raw: unknown = part.raw ?? file.bytes ?? file.fileWithBytes ?? file.file_with_bytes;
  if (typeof raw === 'string') return { raw };
  if (raw instanceof ReceivedFile && raw.ref) return { ...raw.ref };
  const url = part.url ?? file.uri ?? file.fileWithUri ?? file.file_with_uri;
  if (typeof url === 'string') return { url };
  if ((raw ?? url ?? part.text ?? null) !== null)
    throw new Error('a part has text, a file or a link that cannot be read');
  // The official SDK drops `data: null`, which leaves a part with no content. In 0.3 it wraps what is not an object.
  const { data = null, metadata } = part;
  if (isProto && isObject(data)) return { data: data.data ?? {} };
  const isWrapped = isObject(metadata) && metadata.data_part_compat === true && isObject(data);
  return { data: isWrapped ? (data.value ?? null) : data };
}

const NOTHING: JsonObject = {};

const tooManyParts = (): Error => new Error(`it has more than ${MOST_PARTS} parts`);

let itemsRead = 0;

/** Counts a message or a part, and tells whether other work should have a turn first. */
const isStepOver = (): boolean => ++itemsRead % ITEMS_PER_STEP === 0;

/** Reads a message or an artifact. */
async function readMessage(given: JsonObject, id: string): Promise<GivenRemoteMessage> {
  if (isStepOver()) await yieldToEventLoop();
  const isOurs = given.role === 'ROLE_USER' || given.role === 'user' || given.role === 1;
  const message: GivenRemoteMessage = { id, parts: [], thought: '', isOurs };
  let unjoinable = 0;
  for (const item of isOurs ? [] : listAt(given.parts ?? given.content, 'parts')) {
    if (isStepOver()) await yieldToEventLoop();
    const json = objectAt(item, 'a part');
    const file = isObject(json.file) ? json.file : NOTHING;
    const metadata = isObject(json.metadata) ? json.metadata : NOTHING;
    const part = readContent(json, file, !given.parts);
    if (metadata[KEY_OFFER] === true && 'text' in part) {
      message.offeredKey = keyInOffer(part.text);
      continue;
    }
    if (metadata[OUT_OF_OFFICE] && 'text' in part) message.outOfOffice = part.text;
    if (metadata.adk_thought === true) {
      if ('text' in part) message.thought += part.text;
      continue;
    }
    if (!('text' in part) && ++unjoinable > MOST_PARTS) throw tooManyParts();
    const filename = label(json.filename ?? file.name);
    const mediaType = label(json.mediaType ?? json.media_type ?? file.mimeType ?? file.mime_type);
    if (filename) part.filename = filename;
    if (mediaType) part.mediaType = mediaType;
    if (
      (metadata.adk_type === 'function_call' || metadata.adk_type === 'function_response') &&
      metadata.adk_is_long_running !== true
    )
      part.isToolCall = true;
    message.parts.push(part);
  }
  return message;
}

function messageAt(value: Json | undefined): Promise<GivenRemoteMessage> {
  const json = objectAt(value, 'a message');
  return readMessage(json, idAt(json.messageId ?? json.message_id));
}

function artifactAt(value: Json | undefined): Promise<GivenRemoteMessage> {
  const json = objectAt(value, 'an artifact');
  return readMessage(json, idAt(json.artifactId ?? json.artifact_id));
}

function stateOf(given: Json | undefined): TaskState | undefined {
  if (typeof given === 'number') return NUMBERED_STATES[given - 1];
  if (typeof given !== 'string') return undefined;
  const name = given
    .toLowerCase()
    .replace('task_state_', '')
    .replace('_', '-')
    .replace('cancelled', 'canceled');
  return NUMBERED_STATES.find((state) => state === name);
}

/** Some servers store each fragment of an artifact as an entry of its own, under the same id. */
async function readArtifacts(list: Json[]): Promise<GivenRemoteMessage[]> {
  const artifacts = new Map<string | number, GivenRemoteMessage>();
  for (const [at, item] of list.entries()) {
    const artifact = await artifactAt(item);
    const earlier = artifacts.get(artifact.id);
    if (earlier) {
      addParts(earlier.parts, artifact.parts, true);
      earlier.thought += artifact.thought;
    } else artifacts.set(artifact.id || at, { ...artifact, parts: addParts([], artifact.parts, false) });
  }
  return [...artifacts.values()];
}

async function readTask(json: JsonObject): Promise<RemoteTask> {
  const taskId = idAt(json.taskId ?? json.task_id ?? json.id);
  if (taskId === '') throw new Error('the task has no id');
  const status = objectAt(json.status, "the task's status");
  const state = stateOf(status.state);
  const message = status.message ? await messageAt(status.message) : undefined;
  return {
    taskId,
    contextId: idAt(json.contextId ?? json.context_id) || null,
    state: state ?? 'working',
    fingerprint: fingerprintOf([state && A2A_STATES[state], status.timestamp, message?.id || undefined]),
    status: message?.isOurs ? undefined : message,
    history: await Array.fromAsync(listAt(json.history, 'history'), messageAt),
    artifacts: await readArtifacts(listAt(json.artifacts, 'artifacts')),
    isPartial: isObject(json.metadata) && json.metadata[PARTIAL_HISTORY] === true,
  };
}

/** Tells the kinds apart by their fields, which holds whether or not they come wrapped or with a `kind`. */
export async function readEvent(result: Json | undefined): Promise<RemoteEvent> {
  const outer = objectAt(result, 'the result');
  const wrapped =
    outer.task ??
    outer.message ??
    outer.msg ??
    outer.statusUpdate ??
    outer.status_update ??
    outer.artifactUpdate ??
    outer.artifact_update;
  const json = isObject(wrapped) && !outer.status ? wrapped : outer;
  if (json.artifact)
    return {
      type: 'artifactUpdate',
      artifact: await artifactAt(json.artifact),
      append: json.append === true,
    };
  if (!(json.parts ?? json.content ?? json.role))
    return { type: (json.taskId ?? json.task_id) ? 'statusUpdate' : 'task', task: await readTask(json) };
  // A Message with no task is the whole answer, so it reads as a completed task.
  const task: RemoteTask = {
    taskId: null,
    contextId: idAt(json.contextId ?? json.context_id) || null,
    state: 'completed',
    fingerprint: '',
    status: await readMessage({ ...json, role: null }, idAt(json.messageId ?? json.message_id)),
    history: [],
    artifacts: [],
    isPartial: false,
  };
  return { type: 'message', task };
}

export const sinceOurs = (history: GivenRemoteMessage[]): GivenRemoteMessage[] =>
  history.slice(history.findLastIndex(({ isOurs }) => isOurs) + 1);

/** The agent's messages, with tokens joined. Its status comes last, unless the history has it. */
export function joinMessages({ state, status, history }: RemoteTask): TokenJoiner {
  const joiner = new TokenJoiner();
  const isListed = (message: RemoteMessage): boolean =>
    message === status || (message.id !== '' && message.id === status?.id);
  const isOver = isTerminalOrInterrupted(state);
  for (const message of history)
    if (message.isOurs) joiner.close();
    else joiner.add(message, isOver && isListed(message));
  if (status && !history.some(isListed)) joiner.add(status, isOver);
  return joiner;
}

export function checkPartCount(task: RemoteTask): RemoteTask {
  let count = 0;
  for (const { parts } of [...joinMessages(task).messages, ...task.artifacts]) count += parts.length || 1;
  if (count > MOST_PARTS) throw tooManyParts();
  return task;
}
