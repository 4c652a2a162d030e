// Waits for the other side's next message, and tells the host what came of the wait.
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { CallApi } from '../../contract/api.ts';
import type { ReplyStatus } from '../../contract/conversations.ts';
import { LONGEST_WAIT_SECONDS } from './asking.ts';
import { readTask } from './reading.ts';
import { type McpSession, result } from './tool.ts';

const AGAIN = 'Call wait_for_reply to go on waiting.';

const NOTICES: Partial<Record<ReplyStatus, string>> = {
  waiting: `They have not answered yet. ${AGAIN}`,
  review: `Nothing goes out until the owner approves your message. ${AGAIN}`,
  flagged: `Screening flagged what they sent, so it is held until the owner releases it. ${AGAIN}`,
  discarded: 'The owner discarded your message, so it was not sent.',
  stuck: 'This task cannot go on until the owner mends it in Intray. Tell them.',
};

/** `sent` holds the fields that the calling tool adds to the result. */
export async function waitForReply(
  call: CallApi,
  session: McpSession,
  { id, seconds }: { id: string; seconds: number },
  sent: { sent?: boolean } = {},
): Promise<CallToolResult> {
  const outcome = await call('conversations.wait', { id, seconds });
  const notice = NOTICES[outcome];
  if (notice) return result({ id, ...sent, outcome, notice });
  return readTask(call, session, id, undefined, { onlyUnread: true, fields: { ...sent, outcome } });
}

/** The result of a tool that has sent a message or left it for review, after the wait that the host asked for. */
export async function afterSending(
  call: CallApi,
  session: McpSession,
  { id, isSent, seconds }: { id: string; isSent: boolean; seconds: number },
): Promise<CallToolResult> {
  const notice = isSent ? 'It is in the outbox.' : 'Nothing goes out until the owner approves it.';
  const unanswered = result({ id, sent: isSent, notice });
  if (seconds === 0) return unanswered;
  // An error or the host's own time-out would read as a failed send, and the host would send the message again.
  const wait = { id, seconds: Math.min(seconds, LONGEST_WAIT_SECONDS) };
  return waitForReply(call, session, wait, isSent ? { sent: true } : {}).catch(() => unanswered);
}
