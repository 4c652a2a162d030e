// The interfaces between the A2A request handler and the inbox or relay behind it.
import type { IntrayError } from '../shared/errors.ts';
import type { Delivery } from '../contract/webhooks.ts';
import type {
  Message,
  TaskSnapshot,
  TaskState,
  TaskUpdate,
  Webhook,
  WebhookView,
} from './model/a2a-types.ts';
import type { Directory, DirectoryAgent, DirectoryContact, DirectoryKey } from './directory.ts';
import type { IntroductionMessage } from './model/introductions.ts';
import type { Codec } from './codecs/codec.ts';
import type { FileRef, FileStore } from './model/files.ts';
import type { RequestBody } from './server/request-body.ts';
import type { IncomingRequest, RequestHead, ResponseWriter } from './server/http-types.ts';

/** Who sent a request, and to which agent. */
export interface Caller {
  agent: DirectoryAgent;
  contact: DirectoryContact;
  /** Null for anonymous callers and the owner's JWT. The secret decrypts the relay's task replicas. */
  key: { record: DirectoryKey; secret: string } | null;
  tokenExpiresAt: number | null;
  /** Keys the caller's limits. It includes the owner's secret, so it cannot collide with another owner's on a relay. */
  quotaKey: string;
  /** What its rates are counted under: all of a contact's keys share them. */
  rateKey: string;
  /** Set for a stranger's approved task. Otherwise a stranger's `quotaKey` is their source's share of `rateKey`. */
  hasOwnLimits?: true;
}

/** A request that the relay acknowledged while the laptop was away, with the ids that the relay authorized. */
export interface AcknowledgedRequest {
  /** The format in which it was held. */
  format: number;
  agentId: string;
  contactId: string;
  taskId: string;
  request: RequestHead;
  body: Buffer | AsyncIterable<Buffer>;
  /** How far the laptop's clock is ahead of the one that gave the time of arrival. */
  clockAheadMs?: number;
}

/** Why a held request would not be authorized now. Its message is stored all the same, in Requests. */
export interface Denial {
  reason: string;
  /** False for an unknown key, which a restored backup may have lost: the owner decides on that task. */
  rejectsTask: boolean;
  /** The key was rotated or has expired. The owner has nothing against its contact. */
  isKeyRetired?: boolean;
}

/** An authorized request, as operations and backends see it. */
export interface RequestContext extends Caller {
  tenant: Tenant;
  idSecret: Buffer;
  codec: Codec;
  request: RequestHead;
  /** Empty once the request is only waiting or streaming. */
  body: RequestBody;
  /** True only if no credentials were sent. A replay with an unknown key may use the anonymous contact, but is false here. */
  isAnonymous: boolean;
  /** The backend's store. What is written here is erased after the request, unless the backend has taken it up. */
  files: FileStore;
  /** Set only for a held request that is being replayed. */
  replay?: { held: AcknowledgedRequest; denial?: Denial; beforeSend(): void };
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
  /** Taken out of the message's metadata, since it holds secrets. */
  introduction?: IntroductionMessage;
  historyLength?: number;
  denial?: Denial;
}

export interface SendResult {
  task: TaskSnapshot;
  /** How long a blocking send may wait for a terminal or interrupted state. */
  waitMs: number;
  /** The laptop is away, so no answer can come soon. */
  isHeldAtRelay?: true;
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

export interface TaskPage {
  tasks: TaskSnapshot[];
  nextPageToken: string;
  totalSize: number;
}

export interface Watcher {
  /** Called first, with the task as it stands. The relay calls it again when the laptop is back. */
  task(snapshot: TaskSnapshot): void;
  /** Each later change, in order. */
  update(update: TaskUpdate): void;
  /** Sends this error to the caller and ends the watch. */
  refuse(error: IntrayError): void;
}

type Awaitable<Value> = Value | Promise<Value>;

/** Where tasks are kept: the inbox on the laptop, or held mail and task replicas on the relay. It throws `IntrayError`s. */
export interface Backend {
  /** Where the files of messages and uploads are. */
  files: FileStore;
  send(context: RequestContext, send: IncomingSend): Awaitable<SendResult>;
  /** Whether this task began with that operation, or has had it as a follow-up. */
  hasOperation(context: RequestContext, operationId: string, taskId: string): Awaitable<boolean>;
  /** Whether this is the anonymous caller's task, and the owner has let it out of Requests. */
  isApproved(context: RequestContext, taskId: string): Awaitable<boolean>;
  getTask(context: RequestContext, taskId: string, historyLength?: number): Awaitable<TaskSnapshot>;
  listTasks(context: RequestContext, query: TaskQuery): Awaitable<TaskPage>;
  cancelTask(context: RequestContext, taskId: string): Awaitable<TaskSnapshot>;
  /** Returns the function that stops watching. */
  watch(
    context: RequestContext,
    taskId: string,
    watcher: Watcher,
    historyLength?: number,
  ): Awaitable<() => void>;
  upload(
    context: RequestContext,
    file: FileRef & { name: string; mediaType: string },
  ): Awaitable<{ id: string }>;

  createWebhook(context: RequestContext, taskId: string, webhook: Webhook): Awaitable<WebhookView>;
  listWebhooks(context: RequestContext, taskId: string): Awaitable<WebhookView[]>;
  deleteWebhook(context: RequestContext, taskId: string, webhookId: string): Awaitable<void>;
  listDeliveries(context: RequestContext, taskId: string, webhookId: string): Awaitable<Delivery[]>;
  redeliver(
    context: RequestContext,
    taskId: string,
    webhookId: string,
    deliveryId: string,
  ): Awaitable<Delivery>;
}

export interface RejectedRequest {
  /** What went wrong, which may be more than the caller was told. */
  error: IntrayError;
  agentId: string | null;
  /** Set when the key is one of the owner's, live or not. */
  keyId: string | null;
  contactId: string | null;
  clientAddress: string | null;
  /** Set for what the relay refused while the laptop was away. */
  atRelay?: { at: number; count: number };
}

/** One owner's directory and backend. A laptop has one tenant, and a relay has many. */
export interface Tenant {
  /** The same object until something in it changes. */
  directory(): Directory;
  backend: Backend;
  /** At a relay, how far the owner's clock is ahead. A key has expired once either clock says so. */
  clockAheadMs?: number;
  /** A request with this key was authorized. */
  onKeyUsed?(keyId: string, at: number): void;
  /** A request was refused for its credentials, the policy, its form, its size, its rate or a quota. */
  onRejected?(event: RejectedRequest): void;
}

export interface A2aRequestHandler {
  /** Answers the request, whatever goes wrong. Settles once the answer has been sent or its stream opened. */
  handle(tenant: Tenant, request: IncomingRequest, reply: ResponseWriter): Promise<void>;
  /** Ends the open streams and waits that this directory no longer authorizes. */
  directoryChanged(directory: Directory): void;
  /** Ends every stream, and answers every wait with its task as it stands. */
  close(): void;
}
