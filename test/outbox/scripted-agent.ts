// An A2A 0.3 server that plays a list of events, and stores them as the Python SDK's does.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

let messages = 0;
export const text = (words: string, metadata?: object) => ({ kind: 'text', text: words, metadata });
export const status = (state: string, ...parts: object[]) => ({
  kind: 'status-update',
  status: {
    state,
    ...(parts.length > 0 && {
      message: { kind: 'message', role: 'agent', messageId: `m${messages++}`, parts },
    }),
  },
});
export const artifact = (artifactId: string, parts: object[], append = false) => ({
  kind: 'artifact-update',
  artifact: { artifactId, parts },
  append,
});

function store(task, event) {
  if (event.status) {
    if (task.status.message) task.history.push(task.status.message);
    task.status = event.status;
  } else if (!event.append) task.artifacts.push(event.artifact);
  // The stored artifact is the first event's own object, so every consumer of the events appends to the same list.
  else
    task.artifacts
      .find(({ artifactId }) => artifactId === event.artifact.artifactId)
      .parts.push(...event.artifact.parts);
  if (event.artifacts) task.artifacts = event.artifacts;
}

/** A task that was sent with no stream does its work when it is next read or resubscribed to. */
export async function startScriptedAgent(script: object[], { streaming = true } = {}) {
  let task, events;
  async function answer(request, response) {
    const reply = (body: object) =>
      response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    if (request.method === 'GET') return reply({ name: 'Scripted', url, capabilities: { streaming } });
    const { id, method, params } = (await json(request)) as any;
    if (params.message) {
      task = {
        kind: 'task',
        id: 't',
        contextId: 'c',
        status: { state: 'submitted' },
        history: [params.message],
        artifacts: [],
      };
      events = structuredClone(script);
    }
    const isStream = method === 'message/stream' || method === 'tasks/resubscribe';
    if (isStream) response.setHeader('content-type', 'text/event-stream');
    for (const event of method === 'message/send' ? [] : events.splice(0)) {
      const result = { ...event, ...(event.kind === 'task' ? { id: 't' } : { taskId: 't' }) };
      if (isStream)
        response.write(`: ping\r\n\r\ndata: ${JSON.stringify({ jsonrpc: '2.0', id, result })}\r\n\r\n`);
      store(task, event);
      // A resubscriber's consumer stores each event as well as the sender's.
      if (method === 'tasks/resubscribe' && event.append) store(task, event);
    }
    if (isStream) return response.end();
    return reply({
      jsonrpc: '2.0',
      id,
      result: { ...task, history: task.history.slice(-params.historyLength) },
    });
  }
  const server = createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { url, play: (next: object[]) => void (script = next) };
}
