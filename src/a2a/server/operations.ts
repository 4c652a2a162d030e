// Every operation, written once for all dialects and bindings.
import { LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { isTerminalOrInterrupted, type TaskSnapshot } from '../model/a2a-types.ts';
import { agentNotFound, keyNeeded } from './auth/authorize.ts';
import { buildCard } from '../card.ts';
import type { Codec, SendParams } from '../codecs/codec.ts';
import { listParams, taskParams } from '../codecs/v1.ts';
import { parseParams } from '../codecs/fields.ts';
import { invoke, listDeliveries, redeliver, upload } from './invoke-api.ts';
import { checkedWebhook, acceptMessage } from './send-message.ts';
import {
  type OperationContext,
  type Operation,
  type OperationResult,
  type Result,
  result,
} from './operation-types.ts';

function sendAnswer(task: TaskSnapshot, codec: Codec): Result {
  return result(codec.taskEvent(task));
}

function sendParams({ call, codec }: OperationContext, given: unknown): SendParams {
  const params = parseParams(codec.send, given);
  if (call.body.length > LIMITS.echoedHistoryBytes) params.historyLength ??= 0;
  return params;
}

async function sendMessage(context: OperationContext, given: unknown): Promise<OperationResult> {
  const params = sendParams(context, given);
  const { task, waitMs } = await acceptMessage(context, params);
  if (
    !params.blocking ||
    waitMs === 0 ||
    isTerminalOrInterrupted(task.state) ||
    context.call.request.arrival.held
  )
    return sendAnswer(task, context.codec);
  return { kind: 'wait', taskId: task.id, historyLength: params.historyLength, waitMs, answer: sendAnswer };
}

async function sendStreamingMessage(context: OperationContext, given: unknown): Promise<OperationResult> {
  const params = sendParams(context, given);
  const { task } = await acceptMessage(context, { ...params, historyLength: 0 });
  if (context.call.request.arrival.held) return sendAnswer(task, context.codec);
  return { kind: 'stream', taskId: task.id, historyLength: params.historyLength, isSubscription: false };
}

async function getTask({ backend, call, codec }: OperationContext, given: unknown): Promise<OperationResult> {
  const { id, historyLength } = parseParams(taskParams, given);
  return result(codec.task(await backend.getTask(call, id, historyLength)));
}

async function listTasks(
  { backend, call, isAnonymous }: OperationContext,
  given: unknown,
): Promise<OperationResult> {
  if (isAnonymous) throw keyNeeded('Only a contact can list tasks');
  const { status, statusTimestampAfter, ...query } = parseParams(listParams, given);
  const page = await backend.listTasks(call, { ...query, state: status, changedSince: statusTimestampAfter });
  const tasks = page.tasks.map((task) => task.json).join(',');
  const token = JSON.stringify(page.nextPageToken);
  return result(
    `{"tasks":[${tasks}],"nextPageToken":${token},"pageSize":${query.pageSize},"totalSize":${page.totalSize}}`,
  );
}

async function cancelTask(
  { backend, call, codec }: OperationContext,
  given: unknown,
): Promise<OperationResult> {
  return result(codec.task(await backend.cancelTask(call, parseParams(taskParams, given).id)));
}

async function subscribeToTask(context: OperationContext, given: unknown): Promise<OperationResult> {
  if (context.call.request.arrival.held) return getTask(context, given);
  const { id, historyLength } = parseParams(taskParams, given);
  return { kind: 'stream', taskId: id, historyLength, isSubscription: true };
}

async function createWebhook(context: OperationContext, given: unknown): Promise<OperationResult> {
  const { backend, call, codec } = context;
  const { taskId, webhook } = parseParams(codec.createWebhook, given);
  const checked = checkedWebhook(context, webhook, call.request.arrival.nonce, codec.urlField.inCreate);
  return result(codec.webhook(await backend.createWebhook(call, taskId, checked)));
}

async function getWebhook(
  { backend, call, codec }: OperationContext,
  given: unknown,
): Promise<OperationResult> {
  const { taskId, id } = parseParams(codec.getWebhook, given);
  const view = (await backend.listWebhooks(call, taskId)).find((each) => id === undefined || each.id === id);
  if (!view)
    throw new IntrayError(
      'task_not_found',
      'The task has no such webhook. List its webhooks to see their ids.',
    );
  return result(codec.webhook(view));
}

async function listWebhooks(
  { backend, call, codec }: OperationContext,
  given: unknown,
): Promise<OperationResult> {
  const { taskId, pageSize, pageToken } = parseParams(codec.listWebhooks, given);
  const views = await backend.listWebhooks(call, taskId);
  // A task has few webhooks, and the token is the id of the next one.
  const start = pageToken === undefined ? 0 : views.findIndex((view) => view.id === pageToken);
  if (start < 0)
    throw new IntrayError('invalid_params', 'Invalid pageToken: start again from the first page.', {
      field: 'pageToken',
    });
  const end = start + (pageSize || views.length);
  return result(codec.webhooks(views.slice(start, end), views[end]?.id ?? ''));
}

async function deleteWebhook(
  { backend, call, codec }: OperationContext,
  given: unknown,
): Promise<OperationResult> {
  const { taskId, id } = parseParams(codec.deleteWebhook, given);
  await backend.deleteWebhook(call, taskId, id);
  return result(codec.empty);
}

async function getExtendedCard({
  call,
  codec,
  isAnonymous,
  directoryIndex,
}: OperationContext): Promise<OperationResult> {
  if (call.agent.visibility === 'private' && call.contact.kind !== 'owner')
    throw agentNotFound('A private agent shows its card to its owner alone.');
  if (isAnonymous) throw keyNeeded('Only a contact can read the extended card');
  return result(
    JSON.stringify(
      buildCard(directoryIndex.directory, call.agent, { extended: true, dialect: codec.version }),
    ),
  );
}

export const OPERATIONS = {
  SendMessage: { cost: 'sends', carriesMessage: true, run: sendMessage },
  SendStreamingMessage: { cost: 'sends', carriesMessage: true, opensStream: true, run: sendStreamingMessage },
  GetTask: { cost: 'reads', run: getTask },
  ListTasks: { cost: 'reads', run: listTasks },
  CancelTask: { cost: 'reads', run: cancelTask },
  SubscribeToTask: { cost: 'reads', opensStream: true, run: subscribeToTask },
  CreateTaskPushNotificationConfig: { cost: 'reads', run: createWebhook },
  GetTaskPushNotificationConfig: { cost: 'reads', run: getWebhook },
  ListTaskPushNotificationConfigs: { cost: 'reads', run: listWebhooks },
  DeleteTaskPushNotificationConfig: { cost: 'reads', run: deleteWebhook },
  GetExtendedAgentCard: { cost: 'reads', run: getExtendedCard },
  invoke: { cost: 'sends', carriesMessage: true, run: invoke },
  upload: { cost: 'sends', run: upload },
  listDeliveries: { cost: 'reads', run: listDeliveries },
  redeliver: { cost: 'sends', run: redeliver },
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;
