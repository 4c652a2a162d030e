// The `v1` routes, for callers that know no A2A: invoke, file upload and the delivery log. Their fields are snake_case.
import { LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Delivery } from '../../contract/webhooks.ts';
import { isTerminalOrInterrupted, type Part, type Task, type TaskSnapshot } from '../model/a2a-types.ts';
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
import { type OperationContext, type OperationResult, type Result, result } from './operation-types.ts';

const invokeParams = fields({
  message: messageText,
  messageId: optionalId,
  contextId: optionalId,
  attachments: list(fields({ fileId: requiredId }), LIMITS.parts - 1).default([]),
}).refine(({ message, attachments }) => message.trim() !== '' || attachments.length > 0, {
  path: ['message'],
  error: 'must not be empty unless there are attachments',
});
const fileParams = fields({ filename: shortText.optional(), mediaType: shortText });
const webhookParams = fields({ taskId: requiredId, id: requiredId });
const deliveryParams = fields({ taskId: requiredId, id: requiredId, deliveryId: requiredId });

function textOf(parts: Part[]): string {
  return parts.flatMap((part) => ('text' in part ? [part.text] : [])).join('\n\n');
}

function invokeAnswer({ json, state }: TaskSnapshot): Result {
  const { id, contextId, status, artifacts = [] } = JSON.parse(json) as Task;
  const about = { context_id: contextId, task_id: id, state };
  if (!isTerminalOrInterrupted(state)) {
    const message = `Delivered, but not answered yet. To collect the reply, GET tasks/${id} under this agent's address.`;
    return result(JSON.stringify({ ...about, message }), 202);
  }
  const words = state === 'completed' ? textOf(artifacts.flatMap((artifact) => artifact.parts)) : '';
  const reply = words || textOf(status.message.parts);
  return result(JSON.stringify({ reply, ...about, thought: status.message.metadata?.thought }));
}

export async function invoke(context: OperationContext, given: unknown): Promise<OperationResult> {
  const { message: text, messageId, contextId, attachments } = parseParams(invokeParams, given);
  const parts = text.trim() === '' ? [] : [{ text }];
  const { task, held } = await acceptMessage(
    context,
    { message: { messageId, contextId, role: 'ROLE_USER', parts }, historyLength: 0, blocking: true },
    attachments.map(({ fileId }) => fileId),
  );
  if (held || context.call.request.arrival.held || isTerminalOrInterrupted(task.state))
    return invokeAnswer(task);
  return {
    kind: 'wait',
    taskId: task.id,
    historyLength: 0,
    waitMs: LIMITS.invokeWaitMs,
    answer: invokeAnswer,
  };
}

async function fileInForm(body: Buffer, contentType: string): Promise<File> {
  const response = new Response(body as Buffer<ArrayBuffer>, { headers: { 'content-type': contentType } });
  const form = await response.formData().catch(() => null);
  const [file, another] = [...(form?.values() ?? [])].filter((value) => typeof value !== 'string');
  if (file && !another) return file;
  throw new IntrayError(
    'invalid_params',
    'Send a multipart form with exactly one file, as curl -F file=@report.pdf does.',
    { field: 'file' },
  );
}

/** A multipart form, or the bare bytes with `?filename=`. */
async function uploadedFile(
  { body, request }: RequestContext,
  query: unknown,
): Promise<Parameters<Backend['upload']>[1]> {
  const contentType = request.headers['content-type'] ?? '';
  const file = /^multipart\/form-data/i.test(contentType) ? await fileInForm(body, contentType) : null;
  const described = file
    ? { filename: file.name, mediaType: file.type }
    : { ...(query as object), mediaType: contentType };
  const { filename, mediaType } = parseParams(fileParams, described);
  const bytes = file ? Buffer.from(await file.arrayBuffer()) : body;
  return { name: filename || 'upload', mediaType: mediaType || 'application/octet-stream', bytes };
}

export async function upload(
  { backend, call, isAnonymous }: OperationContext,
  given: unknown,
): Promise<OperationResult> {
  if (isAnonymous) throw keyNeeded('Only a contact can upload files');
  const { id } = await backend.upload(call, await uploadedFile(call, given));
  return result(JSON.stringify({ file_id: id }));
}

const isoTime = (at: number): string => new Date(at).toISOString();

function deliveryJson(delivery: Delivery): object {
  return {
    id: delivery.id,
    task_id: delivery.taskId,
    webhook_id: delivery.webhookId,
    url: delivery.url,
    task_state: delivery.taskState,
    state: delivery.state,
    created_at: isoTime(delivery.createdAt),
    next_attempt_at: delivery.nextAttemptAt === null ? null : isoTime(delivery.nextAttemptAt),
    attempts: delivery.attempts.map(({ at, durationMs, status, error }) => ({
      at: isoTime(at),
      duration_ms: durationMs,
      status,
      error,
    })),
  };
}

export async function listDeliveries(
  { backend, call }: OperationContext,
  given: unknown,
): Promise<OperationResult> {
  const { taskId, id } = parseParams(webhookParams, given);
  const deliveries = await backend.listDeliveries(call, taskId, id);
  return result(JSON.stringify({ deliveries: deliveries.map(deliveryJson) }));
}

export async function redeliver(
  { backend, call }: OperationContext,
  given: unknown,
): Promise<OperationResult> {
  const { taskId, id, deliveryId } = parseParams(deliveryParams, given);
  return result(JSON.stringify(deliveryJson(await backend.redeliver(call, taskId, id, deliveryId))));
}
