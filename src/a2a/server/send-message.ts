// Checks a message and gives it its ids, whichever operation carries it.
import { checkTarget } from '../../shared/url-guard.ts';
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Message, Part, Webhook } from '../model/a2a-types.ts';
import { checkDeadline } from '../model/deadline.ts';
import { newTaskDenialReason } from './auth/authorize.ts';
import { introductionDenialReason, introductionIn } from './auth/introductions.ts';
import { INTRODUCTIONS_EXTENSION } from '../model/introductions.ts';
import type { RequestContext, SendResult } from '../backend.ts';
import type { GivenPart, GivenWebhook, SendParams } from '../codecs/codec.ts';
import { messageIds, webhookId } from './ids.ts';
import { lengthOfStrings } from '../codecs/json.ts';
import { HTTP_LIMITS } from '../http-limits.ts';
import { ReceivedFile } from '../codecs/base64.ts';
import { type FileRef, type FileStore, writeFile } from '../model/files.ts';

export function checkedWebhook(
  { tenant, idSecret, replay, codec }: RequestContext,
  taskId: string,
  given: GivenWebhook,
  seed: string,
  field: string,
): Webhook {
  // The relay already accepted a replayed webhook. Its target is checked again on every connection.
  if (!replay) checkTarget(given.url, tenant.directory().allowedWebhookHosts, field);
  // The relay that held mail of format 1 gave its caller a derived id in 0.3 too.
  const isNamedAfterTask = codec.version === '0.3' && replay?.held.format !== 1;
  return { ...given, id: given.id ?? (isNamedAfterTask ? taskId : webhookId(idSecret, seed, given.url)) };
}

async function isStored(context: RequestContext, taskId: string): Promise<boolean> {
  try {
    await context.tenant.backend.getTask(context, taskId, 0);
    return true;
  } catch {
    return false;
  }
}

/** Whether the message was acknowledged under this id, which 0.1.0 derived from rounded numbers. */
async function isKnownAs(
  context: RequestContext,
  operationId: string,
  taskId: string | undefined,
): Promise<boolean> {
  const held = context.replay?.held;
  if (held && taskId === undefined) return held.taskId === operationId;
  return (
    held?.format === 1 || context.tenant.backend.hasOperation(context, operationId, taskId ?? operationId)
  );
}

function checkDataSize({ parts, metadata }: SendParams['message']): void {
  let length = lengthOfStrings(metadata);
  for (const part of parts)
    length +=
      lengthOfStrings(part.metadata) +
      lengthOfStrings('url' in part ? part.url : 'data' in part ? part.data : null);
  if (length > HTTP_LIMITS.dataBytes)
    throw new IntrayError(
      'too_large',
      `A message's data, metadata and links are limited to ${formatBytes(HTTP_LIMITS.dataBytes)}. Send more as a file.`,
      { field: 'message' },
    );
}

async function withFilesStored(given: GivenPart[], files: FileStore): Promise<Part[]> {
  return Promise.all(
    given.map(async (part) => {
      if (!('raw' in part)) return part;
      const { raw, ...details } = part;
      const ref = raw instanceof ReceivedFile ? (raw.ref as FileRef) : await writeFile(files.create(), [raw]);
      return { ...details, ...ref };
    }),
  );
}

export async function acceptMessage(
  context: RequestContext,
  params: SendParams,
  attachments: string[] = [],
): Promise<SendResult> {
  const { codec, replay } = context;
  const { arrival, headers } = context.request;
  const given = params.message;
  if (!replay) {
    checkDataSize(given);
    checkDeadline(given.metadata);
  }
  const introduction = introductionIn(context, params, attachments);
  // Anonymous callers share a contact, so equal first messages may come from different senders. A follow-up names
  // its task, which only its sender knows. Mail of format 1 must get the ids that its relay derived without that rule.
  const isSenderKnown = !context.isAnonymous || (given.taskId !== undefined && replay?.held.format !== 1);
  // Only its sender knows an introduction's nonce.
  const isRepeatable = given.messageId !== undefined && (isSenderKnown || introduction !== undefined);
  const origin = {
    // A replay must derive the ids that the relay gave out, even if the agent or contact has gone since.
    agentId: replay?.held.agentId ?? context.agent.id,
    contactId: replay?.held.contactId ?? context.contact.id,
    nonce: isRepeatable ? null : arrival.nonce,
  };
  let ids = await messageIds(context.idSecret, origin, given, attachments, context.files);
  if (ids.hasLongNumber) {
    const rounded = await messageIds(context.idSecret, origin, given, attachments, context.files, true);
    if (await isKnownAs(context, rounded.operationId, given.taskId)) ids = rounded;
  }
  const { operationId, messageId } = ids;

  let denial = replay?.denial;
  const policyError = introduction
    ? introductionDenialReason(context, introduction)
    : given.taskId === undefined && newTaskDenialReason(context);
  if (policyError && replay) denial ??= { reason: policyError.message, rejectsTask: true };
  // A retry of a task that was stored before the agent closed is not a new task.
  else if (policyError && !(isRepeatable && (await isStored(context, operationId)))) throw policyError;

  const message = given as Message;
  message.messageId = messageId;
  if (introduction) delete message.metadata?.[INTRODUCTIONS_EXTENSION];
  if (given.parts.some((part) => 'raw' in part))
    message.parts = await withFilesStored(given.parts, context.files);
  replay?.beforeSend();
  return context.tenant.backend.send(context, {
    operationId,
    message,
    attachments,
    introduction,
    webhook:
      params.webhook &&
      checkedWebhook(
        context,
        given.taskId ?? operationId,
        params.webhook,
        operationId,
        codec.urlField.inSend,
      ),
    claimedAgentId: headers['x-a2a-agent-id']?.trim().slice(0, LIMITS.idCharacters) || undefined,
    historyLength: params.historyLength,
    denial,
  });
}
