// The one way in for a message, whichever operation carries it.
import { checkTarget } from '../../shared/url-guard.ts';
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Message } from '../model/a2a-types.ts';
import { newTaskDenialReason } from './auth/authorize.ts';
import type { SendResult, Webhook } from '../backend.ts';
import type { GivenWebhook, SendParams } from '../codecs/codec.ts';
import { messageIds, webhookId } from './ids.ts';
import { lengthOfStrings } from '../codecs/json.ts';
import { HTTP_LIMITS } from '../http-limits.ts';
import type { OperationContext } from './operation-types.ts';

export function checkedWebhook(
  { directoryIndex, call }: OperationContext,
  given: GivenWebhook,
  occasion: string,
  field: string,
): Webhook {
  // Held mail was acknowledged, and its target is checked again on every connection.
  if (!call.request.arrival.held) checkTarget(given.url, directoryIndex.directory.allowedWebhookHosts, field);
  return { ...given, id: given.id ?? webhookId(directoryIndex.idSecret, occasion, given.url) };
}

async function isStored({ backend, call }: OperationContext, taskId: string): Promise<boolean> {
  try {
    await backend.getTask(call, taskId, 0);
    return true;
  } catch {
    return false;
  }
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

export async function acceptMessage(
  context: OperationContext,
  params: SendParams,
  attachments: string[] = [],
): Promise<SendResult> {
  const { backend, call, caller, codec, directoryIndex } = context;
  const { arrival, headers } = call.request;
  const { held } = arrival;
  const given = params.message;
  if (!held) checkDataSize(given);
  // Anonymous callers share a contact, so equal messages from them are not known to be one.
  const isRepeatable = given.messageId !== undefined && !context.isAnonymous;
  const { operationId, messageId } = messageIds(
    directoryIndex.idSecret,
    {
      agentId: held?.agentId ?? call.agent.id,
      contactId: held?.contactId ?? call.contact.id,
      nonce: isRepeatable ? null : arrival.nonce,
    },
    given,
    attachments,
  );

  let { refused } = caller;
  const objection = given.taskId === undefined && newTaskDenialReason(caller);
  if (objection && held) refused ??= { cause: 'refused', reason: objection.message };
  // A retry of a task that got in before the agent closed is no new task.
  else if (objection && !(isRepeatable && (await isStored(context, operationId)))) throw objection;

  given.messageId = messageId;
  return backend.send(call, {
    operationId,
    message: given as Message,
    attachments,
    webhook: params.webhook && checkedWebhook(context, params.webhook, operationId, codec.urlField.inSend),
    claimedAgentId: headers['x-a2a-agent-id']?.trim().slice(0, LIMITS.idCharacters) || undefined,
    historyLength: params.historyLength,
    refused,
  });
}
