import type { z } from 'zod';
import type {
  ProtocolVersion,
  Message,
  Part,
  PartDetails,
  TaskSnapshot,
  TaskUpdate,
  Webhook,
  WebhookView,
} from '../model/a2a-types.ts';
import type { FileRef } from '../model/files.ts';
import type { ReceivedFile } from './base64.ts';
import type { JsonText } from './json-text.ts';

/** A part as it was decoded. A short file is still in memory, and a long one has been stored. */
export type GivenPart = Exclude<Part, FileRef> | (PartDetails & { raw: Buffer | ReceivedFile });
export type GivenMessage = Omit<Message<GivenPart>, 'messageId'> & { messageId?: string };
export type GivenWebhook = Omit<Webhook, 'id'> & { id?: string };

export interface SendParams {
  message: GivenMessage;
  webhook?: GivenWebhook;
  historyLength?: number;
  blocking: boolean;
}

/** All that differs between protocol versions: how parameters are read into the 1.0 form, and results written from it. */
export interface Codec {
  version: ProtocolVersion;
  send: z.ZodType<SendParams>;
  createWebhook: z.ZodType<{ taskId: string; webhook: GivenWebhook }>;
  /** With no id, the webhook that is named after the task is meant, or else its first. */
  getWebhook: z.ZodType<{ taskId: string; id?: string }>;
  listWebhooks: z.ZodType<{ taskId: string; pageSize?: number; pageToken?: string }>;
  deleteWebhook: z.ZodType<{ taskId: string; id: string }>;
  /** Where a webhook's URL stands in the parameters, for naming it in an error. */
  urlField: { inSend: string; inCreate: string };

  task(snapshot: TaskSnapshot): JsonText;
  /** A task as the answer to a send, a stream's first event or a webhook's body. */
  taskEvent(snapshot: TaskSnapshot): JsonText;
  update(update: TaskUpdate, isFinal: boolean): JsonText;
  /** Makes the function that each of one stream's updates goes through before it is written. */
  streamRewriter?(): (update: TaskUpdate) => TaskUpdate;
  webhook(view: WebhookView): string;
  webhooks(views: WebhookView[], nextPageToken: string): string;
  /** The result of an operation that returns nothing. */
  empty: string;
}
