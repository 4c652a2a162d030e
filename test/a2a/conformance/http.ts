// Plain HTTP, for what the official clients cannot send or do not show.
import { onTestFinished } from 'vitest';

export const bearer = (key?: string): Record<string, string> =>
  key === undefined ? {} : { authorization: `Bearer ${key}` };

export const envelope = (method: string, params: unknown, id: unknown = 1) => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});

interface Asked {
  key?: string;
  method?: string;
  headers?: Record<string, string>;
  /** Sent as JSON. */
  json?: unknown;
  body?: BodyInit;
  signal?: AbortSignal;
}

function start(url: string, { key, json, headers, body = JSON.stringify(json), ...rest }: Asked) {
  const type = typeof body === 'string' && { 'content-type': 'application/json' };
  return fetch(url, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { ...type, ...bearer(key), ...headers },
    body,
    ...rest,
  });
}

export async function http(url: string, asked: Asked = {}) {
  const response = await start(url, asked);
  const text = await response.text();
  return { status: response.status, headers: response.headers, text, json: text && JSON.parse(text) };
}

/** Opens a stream, which is dropped when the test ends. */
export async function openStream(url: string, asked: Asked) {
  const dropped = new AbortController();
  onTestFinished(() => dropped.abort());
  const response = await start(url, { ...asked, signal: dropped.signal });
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let unread = '';

  /** The next event or comment as it was written, or null at the end. */
  async function frame() {
    while (!unread.includes('\n\n')) {
      const { done, value } = await reader.read();
      if (done) return null;
      unread += value;
    }
    const [text = ''] = unread.split('\n\n', 1);
    unread = unread.slice(text.length + 2);
    return text;
  }
  async function next(): Promise<any> {
    const text = await frame();
    if (text === null) return null;
    const data = /^data: (.*)$/ms.exec(text)?.[1];
    if (data === undefined) return next();
    const event = JSON.parse(data);
    return event.result ?? event;
  }
  async function rest() {
    const events = [];
    for (let event = await next(); event; event = await next()) events.push(event);
    return events;
  }
  return {
    status: response.status,
    headers: response.headers,
    frame,
    next,
    rest,
    drop: () => dropped.abort(),
  };
}

export const subscribe = ({ address, key }: { address: string; key?: string }, id: string) =>
  openStream(address, { key, json: envelope('SubscribeToTask', { id }) });

export const textOf = ({ parts }: any): string => parts.map((part: any) => part.text ?? '').join('');

/** A stream's event in a few words, such as `status WORKING`. */
export function gist({ task, statusUpdate, artifactUpdate, error }: any) {
  if (error) return `error ${error.code}`;
  if (artifactUpdate) return `artifact ${textOf(artifactUpdate.artifact)}`;
  return `${task ? 'task' : 'status'} ${(task ?? statusUpdate).status.state.replace('TASK_STATE_', '')}`;
}
