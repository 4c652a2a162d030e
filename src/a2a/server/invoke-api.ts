// The `v1` routes, for callers that know no A2A: invoke, file upload and the delivery log. Their fields are snake_case.
import { LIMITS } from '../../shared/limits.ts';
import { isTerminalOrInterrupted } from '../model/a2a-types.ts';
import { keyNeeded } from './auth/authorize.ts';
import type { Backend, RequestContext } from '../backend.ts';
import {
  fields,
  list,
  messageText,
  optionalId,
  parseParams,
  requiredId,
  shortText,
} from '../codecs/fields.ts';
import { acceptMessage } from './send-message.ts';
import type { OperationResult, Result } from './operation-types.ts';
import { storeUpload } from './store-upload.ts';

export const invokeParams = fields({
  message: messageText.describe('Plain text or Markdown.'),
  messageId: optionalId.describe('Any unique string. With a key, it makes a retry safe.'),
  contextId: optionalId.describe("Starts this task in an earlier one's thread."),
  attachments: list(fields({ fileId: requiredId }), LIMITS.parts - 1).default([]),
}).refine(({ message, attachments }) => message.trim() !== '' || attachments.length > 0, {
  path: ['message'],
  error: 'must not be empty unless there are attachments',
});
const fileParams = fields({ filename: shortText.optional(), mediaType: shortText });
const webhookParams = fields({ taskId: requiredId, id: requiredId });
const deliveryParams = fields({ taskId: requiredId, id: requiredId, deliveryId: requiredId });

export async function invoke(context: RequestContext, given: unknown): Promise<OperationResult> {
  const { message: text, messageId, contextId, attachments } = parseParams(invokeParams, given);
  const parts = text.trim() === '' ? [] : [{ text }];
  const { task, isHeldAtRelay } = await acceptMessage(
    context,
    { message: { messageId, contextId, role: 'ROLE_USER', parts }, historyLength: 0, blocking: true },
    attachments.map(({ fileId }) => fileId),
  );
  if (isHeldAtRelay || isTerminalOrInterrupted(task.state)) return { kind: 'invoked', task };
  return {
    kind: 'wait',
    taskId: task.id,
    historyLength: 0,
    waitMs: LIMITS.invokeWaitMs,
    resultKind: 'invoked',
  };
}

/** A multipart form, or the bare bytes with `?filename=`. */
async function uploadedFile(
  { body, request, files }: RequestContext,
  query: unknown,
): Promise<Parameters<Backend['upload']>[1]> {
  const { headers } = request;
  const { described, ...stored } = body.file ?? (await storeUpload([body.bytes], headers, files));
  const { filename, mediaType } = parseParams(
    fileParams,
    described ?? { ...(query as object), mediaType: headers['content-type'] ?? '' },
  );
  return { name: filename || 'upload', mediaType: mediaType || 'application/octet-stream', ...stored };
}

export async function upload(context: RequestContext, given: unknown): Promise<Result> {
  if (context.isAnonymous) throw keyNeeded('Only a contact can upload files');
  const { id } = await context.tenant.backend.upload(context, await uploadedFile(context, given));
  return { kind: 'uploaded', fileId: id };
}

export async function listDeliveries(context: RequestContext, given: unknown): Promise<Result> {
  const { taskId, id } = parseParams(webhookParams, given);
  return { kind: 'deliveries', deliveries: await context.tenant.backend.listDeliveries(context, taskId, id) };
}

export async function redeliver(context: RequestContext, given: unknown): Promise<Result> {
  const { taskId, id, deliveryId } = parseParams(deliveryParams, given);
  const delivery = await context.tenant.backend.redeliver(context, taskId, id, deliveryId);
  return { kind: 'delivery', delivery };
}
