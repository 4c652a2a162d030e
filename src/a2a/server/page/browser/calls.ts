// The page's A2A client. It uses JSON-RPC, so that a task's id, which is the visitor's secret, is never in a URL.
import type { ErrorCode } from '../../../../shared/errors.ts';
import { readJson } from '../../../../shared/json.ts';
import type { Task } from '../../../model/a2a-types.ts';

export const ADDRESS = `${location.origin}${location.pathname.replace(/\/*$/, '/')}${document.body.dataset.agentPath}`;

const NO_NEW_MESSAGES = 'This inbox no longer takes new messages from this page.';

/** In place of the messages that are written for programmers. */
const FOR_VISITORS: Partial<Record<ErrorCode, string>> = {
  unauthenticated: NO_NEW_MESSAGES,
  agent_not_found: NO_NEW_MESSAGES,
  away: 'The inbox is offline just now. Try again later.',
  outcome_unknown: 'The connection broke, so this may not have arrived. Send it again to be sure.',
  unsupported_operation: 'This conversation has just ended, so your message was not sent.',
  task_not_cancelable: 'This conversation has already ended.',
};

export class CallError extends Error {
  readonly code: ErrorCode | undefined;

  constructor(
    code?: ErrorCode,
    message = 'The inbox could not be reached. Check your connection and try again.',
  ) {
    super((code && FOR_VISITORS[code]) ?? message);
    this.code = code;
  }
}

interface Answer {
  result?: Task | { task: Task };
  error?: { message: string; code: unknown; data?: [{ metadata: { code: ErrorCode } }] };
}

export async function call(method: 'SendMessage' | 'GetTask' | 'CancelTask', params: object): Promise<Task> {
  const { result, error } = await fetch(ADDRESS, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'a2a-version': '1.0' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    credentials: 'omit',
    // Under the page's own policy, some browsers would send `Origin: null`. A referrer never has the fragment.
    referrerPolicy: 'strict-origin',
  })
    .then(async (response) => readJson(await response.text()) as Answer)
    .catch((): Answer => ({}));
  if (result) return 'task' in result ? result.task : result;
  throw new CallError(error?.data?.[0].metadata.code, error?.message);
}
