// What MCP requests do. Each passes the same checks, and reaches the same backend, as its A2A counterpart.
import { SECOND } from '../../../shared/clock.ts';
import type { RequestContext } from '../../backend.ts';
import { buildCard } from '../../card.ts';
import type { GivenPart } from '../../codecs/codec.ts';
import { parseParams } from '../../codecs/fields.ts';
import { isTerminalOrInterrupted, type Json, type TaskSnapshot } from '../../model/a2a-types.ts';
import { agentNotFound } from '../auth/authorize.ts';
import type { Operation, OperationResult, Result } from '../operation-types.ts';
import { acceptMessage } from '../send-message.ts';
import { LONGEST_WAIT_SECONDS, replyArguments, sendArguments } from './tools.ts';

/** The files of a question are only in its message, which is the last of the history. */
const HISTORY_LENGTH = 1;

function afterWaiting(task: TaskSnapshot, wantedMs: number): OperationResult {
  if (wantedMs === 0 || isTerminalOrInterrupted(task.state)) return { kind: 'task', task };
  const waitMs = Math.min(wantedMs, LONGEST_WAIT_SECONDS * SECOND);
  return { kind: 'wait', taskId: task.id, historyLength: HISTORY_LENGTH, waitMs, resultKind: 'sent' };
}

async function describe({ tenant, agent, isAnonymous }: RequestContext): Promise<Result> {
  if (isAnonymous && agent.visibility === 'private') throw agentNotFound(undefined, 'private_card');
  const card = buildCard(tenant.directory(), agent, { extended: !isAnonymous, version: '1.0' });
  return { kind: 'card', card };
}

async function send(context: RequestContext, given: unknown): Promise<OperationResult> {
  const { text, data, files = [], subject, name, wait_seconds, ...ids } = parseParams(sendArguments, given);
  // The data comes first, for a reader that takes one part as the answer to its form.
  const parts: GivenPart[] = [
    ...(data == null ? [] : [{ data: data as Json, mediaType: 'application/json' }]),
    ...(text.trim() === '' ? [] : [{ text }]),
    ...files.map(({ name: filename, media_type, bytes }) => ({
      raw: bytes,
      filename,
      ...(media_type && { mediaType: media_type }),
    })),
  ];
  const metadata = { ...(subject && { subject }), ...(name && { intray: { name } }) };
  const { task, waitMs, isHeldAtRelay } = await acceptMessage(context, {
    message: {
      messageId: ids.message_id,
      taskId: ids.task_id,
      contextId: ids.context_id,
      role: 'ROLE_USER',
      parts,
      ...((subject ?? name) && { metadata }),
    },
    historyLength: 0,
    blocking: true,
  });
  return afterWaiting(task, wait_seconds === undefined || isHeldAtRelay ? waitMs : wait_seconds * SECOND);
}

async function getReply(context: RequestContext, given: unknown): Promise<OperationResult> {
  const { task_id, wait_seconds = 0 } = parseParams(replyArguments, given);
  const task = await context.tenant.backend.getTask(context, task_id, HISTORY_LENGTH);
  return afterWaiting(task, wait_seconds * SECOND);
}

export const MCP_OPERATIONS = {
  describeByMcp: { cost: 'reads', isReadOnly: true, run: describe },
  sendByMcp: { cost: 'sends', carriesMessage: true, run: send },
  getReplyByMcp: { cost: 'reads', isReadOnly: true, run: getReply },
} satisfies Record<string, Operation>;
