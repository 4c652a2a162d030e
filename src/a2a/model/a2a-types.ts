// A2A 1.0 as JSON: the one form in which Intray stores and passes messages. The codecs translate other versions.
import type { FileRef } from './files.ts';
import type { JsonNumber } from '../../shared/json.ts';

export type Json = null | boolean | number | JsonNumber | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export const A2A_STATES = {
  submitted: 'TASK_STATE_SUBMITTED',
  working: 'TASK_STATE_WORKING',
  'input-required': 'TASK_STATE_INPUT_REQUIRED',
  'auth-required': 'TASK_STATE_AUTH_REQUIRED',
  completed: 'TASK_STATE_COMPLETED',
  failed: 'TASK_STATE_FAILED',
  canceled: 'TASK_STATE_CANCELED',
  rejected: 'TASK_STATE_REJECTED',
} as const;

export type TaskState = keyof typeof A2A_STATES;
export const TASK_STATES = Object.keys(A2A_STATES) as TaskState[];
export type A2aState = (typeof A2A_STATES)[TaskState];

/** In the order of the proto file's numbers, from 1. */
export const NUMBERED_STATES: TaskState[] = [
  'submitted',
  'working',
  'completed',
  'failed',
  'canceled',
  'input-required',
  'rejected',
  'auth-required',
];

export const STATES_BY_A2A_NAME = Object.fromEntries(
  Object.entries(A2A_STATES).map(([state, name]) => [name, state]),
) as Record<A2aState, TaskState>;

export function isTerminal(state: TaskState): boolean {
  return state === 'completed' || state === 'failed' || state === 'canceled' || state === 'rejected';
}

/** Finished, or waiting on the caller: the states that end a stream or a wait and fire webhooks. */
export function isTerminalOrInterrupted(state: TaskState): boolean {
  return state !== 'submitted' && state !== 'working';
}

export type ProtocolVersion = '1.0' | '0.3';

export interface PartDetails {
  filename?: string;
  mediaType?: string;
  metadata?: JsonObject;
}

type PlainContent = { text: string } | { url: string } | { data: Json };

/** A part in memory and in the database. Tell the kinds apart with `in`, since `data` may be null. */
export type Part = PartDetails & (PlainContent | FileRef);
/** A part in JSON that another program wrote or will read. `raw` is base64. */
export type WirePart = PartDetails & (PlainContent | { raw: string });
export type AnyPart = Part | WirePart;

export interface Message<Kind = Part> {
  messageId: string;
  contextId?: string;
  taskId?: string;
  role: 'ROLE_USER' | 'ROLE_AGENT';
  parts: Kind[];
  metadata?: JsonObject;
  extensions?: string[];
  referenceTaskIds?: string[];
}

export interface Artifact<Kind = Part> {
  artifactId: string;
  name?: string;
  parts: Kind[];
}

export interface TaskStatus {
  state: A2aState;
  message: Message;
  timestamp: string;
}

export interface Task {
  id: string;
  contextId: string;
  status: TaskStatus;
  artifacts?: Artifact<WirePart>[];
  history?: Message<WirePart>[];
  metadata?: JsonObject;
}

export const stateOf = (task: Task): TaskState => STATES_BY_A2A_NAME[task.status.state];

/** A task's `metadata` has this key, set to true, when its history lacks messages that were asked for. */
export const PARTIAL_HISTORY = 'intray_partial_history';

export type TaskUpdate =
  | { statusUpdate: { taskId: string; contextId: string; status: TaskStatus } }
  | {
      artifactUpdate: {
        taskId: string;
        contextId: string;
        artifact: Artifact<AnyPart>;
        append: boolean;
        lastChunk: boolean;
      };
    };

export interface Webhook {
  /** The caller's own, or derived from the request so that a replay names the same one. */
  id: string;
  url: string;
  token?: string;
  authentication?: { scheme: string; credentials?: string };
  secret?: string;
}

/** A webhook as it is read back: never a token, credentials or a secret. */
export interface WebhookView {
  id: string;
  taskId: string;
  url: string;
  authentication?: { scheme: string };
}

/** A `Task` already written as JSON, so that stored text reaches a 1.0 caller without being parsed. */
export interface TaskSnapshot {
  id: string;
  state: TaskState;
  json: string;
  /** What `json` leaves out of a task that is large or has files. Each message is read, as stored JSON, when it is reached. */
  rest?: { artifacts?: Artifact[]; history?: Iterable<string> };
}
