// Writes an operation's result as JSON, which the binding then wraps in its own envelope.
import type { z } from 'zod';
import type { deliveryAnswer, invokeAnswer, uploadAnswer } from '../v1-answers.ts';
import type { Delivery } from '../../../contract/webhooks.ts';
import { readJson } from '../../../shared/json.ts';
import type { Codec } from '../../codecs/codec.ts';
import {
  isTerminalOrInterrupted,
  type AnyPart,
  type Task,
  type TaskSnapshot,
} from '../../model/a2a-types.ts';
import type { Result } from '../operation-types.ts';
import { arrayOf, concat, type JsonText, withMembers } from '../../codecs/json-text.ts';
import type { Framing } from '../error-responses.ts';
import { taskJson } from '../../codecs/v1.ts';
import { OUT_OF_OFFICE } from '../../model/out-of-office.ts';
import { textOf } from '../../model/text-of.ts';

function invokeJson({ json, state, rest }: TaskSnapshot): z.infer<typeof invokeAnswer> {
  const { id, contextId, status, artifacts = [] } = readJson(json) as Task;
  const about = { context_id: contextId, task_id: id, state };
  if (!isTerminalOrInterrupted(state)) {
    const message = `Delivered, but not answered yet. To collect the reply, GET tasks/${id} under this agent's address.`;
    const note = status.message.parts.filter((part) => part.metadata?.[OUT_OF_OFFICE]);
    return { ...about, message: textOf([{ text: message }, ...note]) };
  }
  const text =
    state === 'completed'
      ? textOf((rest?.artifacts ?? artifacts).flatMap((artifact): AnyPart[] => artifact.parts))
      : '';
  return { reply: text || textOf(status.message.parts), ...about, thought: status.message.metadata?.thought };
}

const isoTime = (at: number): string => new Date(at).toISOString();

function deliveryJson(delivery: Delivery): z.infer<typeof deliveryAnswer> {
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

export function httpStatusOf(result: Result): number {
  return result.kind === 'invoked' && !isTerminalOrInterrupted(result.task.state) ? 202 : 200;
}

/** What a binding's envelope puts before and after a result. JSON as Intray writes it holds no line break. */
export function envelopeOf(framing: Framing): [before: string, after: string] {
  return framing.result('\n').split('\n') as [string, string];
}

export function framed(framing: Framing, json: JsonText): JsonText {
  if (typeof json === 'string') return framing.result(json);
  const [before, after] = envelopeOf(framing);
  return concat(before, json, after);
}

export function serialize(result: Result, codec: Codec): JsonText {
  switch (result.kind) {
    case 'sent':
      return codec.taskEvent(result.task);
    case 'task':
      return codec.task(result.task);
    case 'tasks': {
      const { tasks, nextPageToken, totalSize } = result.page;
      const about = JSON.stringify({ nextPageToken, pageSize: result.pageSize, totalSize });
      return withMembers(about, { tasks: arrayOf(tasks, taskJson) });
    }
    case 'webhook':
      return codec.webhook(result.webhook);
    case 'webhooks':
      return codec.webhooks(result.webhooks, result.nextPageToken);
    case 'card':
      return JSON.stringify(result.card);
    case 'invoked':
      return JSON.stringify(invokeJson(result.task));
    case 'uploaded':
      return JSON.stringify({ file_id: result.fileId } satisfies z.infer<typeof uploadAnswer>);
    case 'delivery':
      return JSON.stringify(deliveryJson(result.delivery));
    case 'deliveries':
      return JSON.stringify({ deliveries: result.deliveries.map(deliveryJson) });
    case 'empty':
      return codec.empty;
  }
}
