// The one way in for a message, whichever operation carries it.
import { checkTarget } from '../contract/addresses.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Message } from '../contract/wire.ts';
import { objectionToNewTask } from './admission/admit.ts';
import type { Sent, Webhook } from './backend.ts';
import type { GivenWebhook, SendParams } from './dialects/codec.ts';
import { messageIds, webhookId } from './ids.ts';
import type { Context } from './outcome.ts';

export function checkedWebhook(
  { roster, call }: Context,
  given: GivenWebhook,
  occasion: string,
  field: string,
): Webhook {
  // Held mail was acknowledged, and its target is checked again on every connection.
  if (!call.request.arrival.held) checkTarget(given.url, roster.directory.allowedWebhookHosts, field);
  return { ...given, id: given.id ?? webhookId(roster.idSecret, occasion, given.url) };
}

async function isStored({ backend, call }: Context, taskId: string): Promise<boolean> {
  try {
    await backend.getTask(call, taskId, 0);
    return true;
  } catch {
    return false;
  }
}

export async function takeIn(
  context: Context,
  params: SendParams,
  attachments: string[] = [],
): Promise<Sent> {
  const { backend, call, caller, codec, roster } = context;
  const { arrival, headers } = call.request;
  const { held } = arrival;
  const given = params.message;
  // Anonymous callers share a contact, so equal messages from them are not known to be one.
  const isRepeatable = given.messageId !== undefined && !context.isAnonymous;
  const { operationId, messageId } = messageIds(
    roster.idSecret,
    {
      agentId: held?.agentId ?? call.agent.id,
      contactId: held?.contactId ?? call.contact.id,
      nonce: isRepeatable ? null : arrival.nonce,
    },
    given,
    attachments,
  );

  let { refused } = caller;
  const objection = given.taskId === undefined && objectionToNewTask(caller);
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
