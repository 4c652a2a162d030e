// One ping, as ntfy takes it: the text is the body, and the rest is in headers.
import { unescape } from 'node:querystring';
import type { TaskSummary } from '../../contract/tasks.ts';
import { SECOND } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { explainFailure } from '../../shared/http/network-errors.ts';
import { senderName, shortLine } from '../../shared/owner-text.ts';

const TIMEOUT_MS = 15 * SECOND;

/** More tasks than this are not counted. */
export const MOST_COUNTED = 100;

export interface Ping {
  text: string;
  link: string | null;
  isHigh?: boolean;
}

export function pingText(task: TaskSummary, count: number, withDetails: boolean): string {
  if (withDetails) {
    const line = `${shortLine(senderName(task.contact), 60)}: ${shortLine(task.subject, 160)}`;
    return count === 1 ? line : `${line}\n${pingText(task, count, false)}`;
  }
  if (count === 1) return 'Something is waiting for you.';
  return `${count < MOST_COUNTED ? count : 'Many'} tasks are waiting for you.`;
}

export async function postPing(
  client: GuardedClient,
  pingUrl: string,
  { text, link, isHigh }: Ping,
  signal: AbortSignal,
): Promise<void> {
  const { origin, pathname, search, hostname, host, username, password } = new URL(pingUrl);
  const login = Buffer.from(unescape(`${username}:${password}`)).toString('base64');
  const headers = {
    'content-type': 'text/plain; charset=utf-8',
    title: 'Intray',
    priority: isHigh ? 'high' : 'default',
    ...(link && { click: link }),
    ...((username || password) && { authorization: `Basic ${login}` }),
  };
  // The path is left out, because a topic's name is its password.
  const failure = (cause: string): IntrayError =>
    new IntrayError('unavailable', `${host} did not take the ping. ${cause}`);
  const request = {
    headers,
    body: Buffer.from(text),
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  };
  // The owner chose this host, so it may be a private one.
  const { status } = await client
    .post(origin + pathname + search, request, [hostname])
    .catch((error: unknown) => Promise.reject(failure(explainFailure(error))));
  if (status >= 300) throw failure(`It answered with HTTP ${status}.`);
}
