// Every operation, written once for all protocol versions and bindings.
import { LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { isTerminalOrInterrupted } from '../model/a2a-types.ts';
import { agentNotFound, keyNeeded } from './auth/authorize.ts';
import { buildCard } from '../card.ts';
import type { SendParams } from '../codecs/codec.ts';
import { listParams, taskParams } from '../codecs/v1.ts';
import { parseParams } from '../codecs/fields.ts';
import { invoke, listDeliveries, redeliver, upload } from './invoke-api.ts';
import { MCP_OPERATIONS } from './mcp/operations.ts';
import { checkedWebhook, acceptMessage } from './send-message.ts';
import type { RequestContext } from '../backend.ts';
import type { Operation, OperationResult, Result, Stream } from './operation-types.ts';

function sendParams({ body, codec }: RequestContext, given: unknown): SendParams {
  const params = parseParams(codec.send, given);
  if (body.size > LIMITS.echoedHistoryBytes) params.historyLength ??= 0;
  return params;
}

async function sendMessage(context: RequestContext, given: unknown): Promise<OperationResult> {
  const params = sendParams(context, given);
  const { task, waitMs } = await acceptMessage(context, params);
  if (!params.blocking || waitMs === 0 || isTerminalOrInterrupted(task.state)) return { kind: 'sent', task };
  return { kind: 'wait', taskId: task.id, historyLength: params.historyLength, waitMs, resultKind: 'sent' };
}

async function sendStreamingMessage(context: RequestContext, given: unknown): Promise<Stream> {
  const params = sendParams(context, given);
  const { task } = await acceptMessage(context, { ...params, historyLength: 0 });
  return { kind: 'stream', taskId: task.id, historyLength: params.historyLength, isSubscription: false };
}

async function getTask(context: RequestContext, given: unknown): Promise<Result> {
  const { id, historyLength } = parseParams(taskParams, given);
  return { kind: 'task', task: await context.tenant.backend.getTask(context, id, historyLength) };
}

async function listTasks(context: RequestContext, given: unknown): Promise<Result> {
  if (context.isAnonymous) throw keyNeeded('Only a contact can list tasks');
  const { status, statusTimestampAfter, ...rest } = parseParams(listParams, given);
  const query = { ...rest, state: status, changedSince: statusTimestampAfter };
  const page = await context.tenant.backend.listTasks(context, query);
  return { kind: 'tasks', page, pageSize: query.pageSize };
}

async function cancelTask(context: RequestContext, given: unknown): Promise<Result> {
  const { id } = parseParams(taskParams, given);
  return { kind: 'task', task: await context.tenant.backend.cancelTask(context, id) };
}

async function subscribeToTask(_context: RequestContext, given: unknown): Promise<Stream> {
  const { id, historyLength } = parseParams(taskParams, given);
  return { kind: 'stream', taskId: id, historyLength, isSubscription: true };
}

async function createWebhook(context: RequestContext, given: unknown): Promise<Result> {
  const { tenant, request, codec } = context;
  const { taskId, webhook } = parseParams(codec.createWebhook, given);
  const checked = checkedWebhook(context, taskId, webhook, request.arrival.nonce, codec.urlField.inCreate);
  return { kind: 'webhook', webhook: await tenant.backend.createWebhook(context, taskId, checked) };
}

async function getWebhook(context: RequestContext, given: unknown): Promise<Result> {
  const { taskId, id } = parseParams(context.codec.getWebhook, given);
  const webhooks = await context.tenant.backend.listWebhooks(context, taskId);
  const webhook = webhooks.find((each) => each.id === (id ?? taskId)) ?? (id === undefined && webhooks[0]);
  if (webhook) return { kind: 'webhook', webhook };
  throw new IntrayError(
    'task_not_found',
    'The task has no such webhook. List its webhooks to see their ids.',
  );
}

async function listWebhooks(context: RequestContext, given: unknown): Promise<Result> {
  const { taskId, pageSize, pageToken } = parseParams(context.codec.listWebhooks, given);
  const all = await context.tenant.backend.listWebhooks(context, taskId);
  // A task has few webhooks, and the token is the id of the next one.
  const start = pageToken === undefined ? 0 : all.findIndex(({ id }) => id === pageToken);
  if (start < 0)
    throw new IntrayError('invalid_params', 'Invalid pageToken: start again from the first page.', {
      field: 'pageToken',
    });
  const end = start + (pageSize || all.length);
  return { kind: 'webhooks', webhooks: all.slice(start, end), nextPageToken: all[end]?.id ?? '' };
}

async function deleteWebhook(context: RequestContext, given: unknown): Promise<Result> {
  const { taskId, id } = parseParams(context.codec.deleteWebhook, given);
  await context.tenant.backend.deleteWebhook(context, taskId, id);
  return { kind: 'empty' };
}

async function getExtendedCard(context: RequestContext): Promise<Result> {
  const { tenant, agent, codec } = context;
  if (context.isAnonymous && agent.visibility === 'private') throw agentNotFound(undefined, 'private_card');
  if (context.isAnonymous) throw keyNeeded('Only a contact can read the extended card', 'private_card');
  const card = buildCard(tenant.directory(), agent, { extended: true, version: codec.version });
  return { kind: 'card', card };
}

export const OPERATIONS = {
  SendMessage: { cost: 'sends', carriesMessage: true, run: sendMessage },
  SendStreamingMessage: { cost: 'sends', carriesMessage: true, opensStream: true, run: sendStreamingMessage },
  GetTask: { cost: 'reads', isReadOnly: true, run: getTask },
  ListTasks: { cost: 'reads', isReadOnly: true, run: listTasks },
  CancelTask: { cost: 'reads', run: cancelTask },
  SubscribeToTask: { cost: 'reads', isReadOnly: true, opensStream: true, run: subscribeToTask },
  CreateTaskPushNotificationConfig: { cost: 'reads', run: createWebhook },
  GetTaskPushNotificationConfig: { cost: 'reads', isReadOnly: true, run: getWebhook },
  ListTaskPushNotificationConfigs: { cost: 'reads', isReadOnly: true, run: listWebhooks },
  DeleteTaskPushNotificationConfig: { cost: 'reads', run: deleteWebhook },
  GetExtendedAgentCard: { cost: 'reads', isReadOnly: true, run: getExtendedCard },
  invoke: { cost: 'sends', carriesMessage: true, run: invoke },
  upload: { cost: 'sends', run: upload },
  listDeliveries: { cost: 'reads', isReadOnly: true, run: listDeliveries },
  redeliver: { cost: 'sends', run: redeliver },
  ...MCP_OPERATIONS,
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;
