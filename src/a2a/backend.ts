import type { IntrayError } from '../shared/errors.ts';
import type { Delivery } from '../contract/webhooks.ts';
import type { Message, TaskSnapshot, TaskState, TaskUpdate } from './model/a2a-types.ts';
import type { Directory, DirectoryAgent, DirectoryContact, DirectoryKey } from './directory.ts';
import type { Codec } from './codecs/codec.ts';
import type { FilePlaceholders } from './codecs/file-placeholders.ts';
import type { IncomingRequest, ResponseWriter } from './server/http-types.ts';

/** An admitted request. */
export interface RequestContext {
  agent: DirectoryAgent;
  contact: DirectoryContact;
  /** Null for anonymous callers and the owner's JWT. The secret opens the relay's sealed copies. */
  key: { record: DirectoryKey; secret: string } | null;
  codec: Codec;
  replay?: object;
  request: IncomingRequest;
  /** The bytes that came, for the relay to hold. */
  body: Buffer;
  /** A back end may write what `add` returns into a snapshot's JSON, in place of a file's base64. */
  placeholders?: Pick<FilePlaceholders, 'add'>;
}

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

export interface IncomingSend {
  /** A UUID, and the id of the task if the message names none. */
  operationId: string;
  /** Valid, normalised, and with a `messageId`. */
  message: Message;
  /** Ids from `upload`, which become file parts. */
  attachments: string[];
  webhook?: Webhook;
  claimedAgentId?: string;
  historyLength?: number;
  /**
   * Held mail that the front would now refuse. It was acknowledged, so it is stored all the same.
   * With `unknown-key`, `call.contact` is the agent's anonymous contact unless the held one is still known.
   */
  refused?: { cause: 'refused' | 'unknown-key'; reason: string };
}

export interface SendResult {
  task: TaskSnapshot;
  /** How long a blocking send may wait for the task to settle. */
  waitMs: number;
  /** The relay holds it, so invoke has nothing to wait for. */
  held: boolean;
}

export interface TaskQuery {
  contextId?: string;
  state?: TaskState;
  /** Inclusive. */
  changedSince?: number;
  pageSize: number;
  pageToken?: string;
  historyLength?: number;
  includeArtifacts: boolean;
}

export interface Watcher {
  /** Called first, with the task as it stands. A back end that has caught up after an absence calls it again. */
  task(snapshot: TaskSnapshot): void;
  /** Each later change, in order. */
  update(update: TaskUpdate): void;
  /** Ends the watch with this as its last word, for a back end that learns only later that it cannot go on. */
  refuse(refusal: IntrayError): void;
}

type Awaitable<Value> = Value | Promise<Value>;

/** What stands behind the front: the inbox on the laptop, held mail and sealed copies on the relay. It throws `Refusal`s. */
export interface Backend {
  send(call: RequestContext, send: IncomingSend): Awaitable<SendResult>;
  getTask(call: RequestContext, taskId: string, historyLength?: number): Awaitable<TaskSnapshot>;
  listTasks(
    call: RequestContext,
    query: TaskQuery,
  ): Awaitable<{ tasks: TaskSnapshot[]; nextPageToken: string; totalSize: number }>;
  cancelTask(call: RequestContext, taskId: string): Awaitable<TaskSnapshot>;
  /** Returns the function that stops watching. */
  watch(
    call: RequestContext,
    taskId: string,
    watcher: Watcher,
    historyLength?: number,
  ): Awaitable<() => void>;
  upload(
    call: RequestContext,
    file: { name: string; mediaType: string; bytes: Buffer },
  ): Awaitable<{ id: string }>;

  createWebhook(call: RequestContext, taskId: string, webhook: Webhook): Awaitable<WebhookView>;
  listWebhooks(call: RequestContext, taskId: string): Awaitable<WebhookView[]>;
  deleteWebhook(call: RequestContext, taskId: string, webhookId: string): Awaitable<void>;
  listDeliveries(call: RequestContext, taskId: string, webhookId: string): Awaitable<Delivery[]>;
  redeliver(call: RequestContext, taskId: string, webhookId: string, deliveryId: string): Awaitable<Delivery>;
}

export interface RejectedRequest {
  error: IntrayError;
  agentId: string | null;
  /** Set when the key is one of the owner's, live or not. */
  keyId: string | null;
  contactId: string | null;
  clientAddress: string | null;
}

/** One owner, as the front serves them. */
export interface Tenant {
  /** The same object until something in it changes. */
  directory(): Directory;
  backend: Backend;
  /** A key was admitted. */
  onKeyUsed?(keyId: string, at: number): void;
  /** A request was refused for its credentials, the policy, its size, its rate or a quota. */
  onRejected?(event: RejectedRequest): void;
  /** Held mail was refused, and its caller will never read why. `operation` is null if its body was not read. */
  heldRefused?(refusal: IntrayError, operation: string | null): void;
}

/** Made by `createFront` in front.ts. */
export interface A2aRequestHandler {
  /** Answers the request, whatever goes wrong. Settles once the answer has been sent or its stream opened. */
  handle(tenant: Tenant, request: IncomingRequest, reply: ResponseWriter): Promise<void>;
  /** Ends the open streams and waits that this directory no longer admits. */
  directoryChanged(directory: Directory): void;
  /** Ends every stream, and answers every wait with its task as it stands. */
  close(): void;
}

export type Call = RequestContext;
