// Finds out whether the owner's own tunnel passes a stream on as it comes, since some hold it until it ends.
import { randomUUID } from 'node:crypto';
import { SECOND } from '../../shared/clock.ts';
import type { ResponseWriter } from '../../shared/http/response-writer.ts';
import { HEADERS } from '../../a2a/server/subscriptions/event-stream.ts';

const WAIT_MS = 5 * SECOND;
/** Only this process knows it, so no caller can open the stream. */
export const STREAM_CHECK_PATH = `stream-check-${randomUUID()}`;

/** Sends one event, and stays open for longer than the check waits. */
export async function answerStreamCheck(reply: ResponseWriter): Promise<void> {
  reply.open(200, HEADERS);
  reply.write(`data: ${STREAM_CHECK_PATH}\n\n`);
  const timer = setTimeout(() => reply.end(), 2 * WAIT_MS).unref();
  reply.onGone(() => clearTimeout(timer));
}

export async function passesStreams(
  address: string,
  get: (url: string, init: RequestInit) => Promise<Response>,
): Promise<boolean> {
  const signal = AbortSignal.timeout(WAIT_MS);
  let text = '';
  try {
    const { body } = await get(address + STREAM_CHECK_PATH, {
      headers: { accept: 'text/event-stream' },
      signal,
    });
    for await (const chunk of body?.pipeThrough(new TextDecoderStream()) ?? [])
      if ((text += chunk).includes(`data: ${STREAM_CHECK_PATH}`)) return true;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return false;
}
