// What a caller can do: directly, through the relay, and while the laptop is away.
import { randomUUID } from 'node:crypto';
import { request } from 'undici';
import { DAY } from '../../src/shared/clock.ts';
import { rpcBody } from '../support/load.ts';
import { fetchText, headersFor, type Target } from '../support/servers.ts';
import type { Rows, Setting } from './setting.ts';

const rpc = (target: Target, method: string, params: object, version = '1.0'): Promise<string> =>
  fetchText(target, '', rpcBody(method, params), version);

async function callTool(target: Target, name: string, input: object): Promise<void> {
  const answer = await fetchText(target, 'mcp', rpcBody('tools/call', { name, arguments: input }));
  if (answer.includes('"isError":true')) throw new Error(answer);
}

async function getPage({ address }: Target): Promise<void> {
  const { body } = await request(address, { headers: { accept: 'text/html' } });
  if (!(await body.text()).includes('<html')) throw new Error(`${address} gave no page`);
}

const messageOf = (text: string): object => ({
  messageId: randomUUID(),
  role: 'ROLE_USER',
  parts: [{ text }],
});

/** The rows that work by every path. */
export function pathRows(path: string, target: Target, { text }: Setting, anyId: () => string): Rows {
  return {
    [`${path}: SendMessage`]: () => rpc(target, 'SendMessage', { message: messageOf(text()) }),
    [`${path}: GetTask`]: () => rpc(target, 'GetTask', { id: anyId() }),
    [`${path}: the card`]: () => fetchText(target, '.well-known/agent-card.json'),
    [`${path}: the address's page`]: () => getPage(target),
    [`${path}: callers' MCP, tools/list`]: () => fetchText(target, 'mcp', rpcBody('tools/list', {})),
    [`${path}: callers' MCP, send_message`]: () =>
      callTool(target, 'send_message', { text: text(), wait_seconds: 0 }),
    [`${path}: callers' MCP, get_reply`]: () =>
      callTool(target, 'get_reply', { task_id: anyId(), wait_seconds: 0 }),
  };
}

export function callerRows(setting: Setting): Rows {
  const { laptop, relayed, call, text, anyId, newTask, onNewTask } = setting;
  const list = (params: object) => () => rpc(laptop, 'ListTasks', params);
  const daysAgo = (days: number): string => new Date(Date.now() - days * DAY).toISOString();

  /** It waits for an answer, so this looks for its task and gives one. */
  async function invoke(): Promise<void> {
    const contextId = randomUUID();
    const answered = fetchText(laptop, 'v1/invoke', { message: text(), context_id: contextId });
    let task;
    while (!task) [task] = JSON.parse(await list({ contextId })()).result.tasks;
    await call('tasks.answer', { id: task.id, kind: 'reply', text: text() });
    await answered;
  }

  async function firstEvent(id: string): Promise<void> {
    const { body } = await request(laptop.address, {
      method: 'POST',
      headers: headersFor(laptop),
      body: JSON.stringify(rpcBody('SubscribeToTask', { id })),
    });
    for await (const _ of body) break;
  }

  return {
    ...pathRows('Direct', laptop, setting, anyId),
    'A2A 0.3: message/send': () =>
      rpc(
        laptop,
        'message/send',
        { message: { messageId: randomUUID(), role: 'user', parts: [{ kind: 'text', text: text() }] } },
        '0.3',
      ),
    'A2A 0.3: tasks/get': () => rpc(laptop, 'tasks/get', { id: anyId() }, '0.3'),
    'REST: message:send': () => fetchText(laptop, 'message:send', { message: messageOf(text()) }),
    'REST: GET a task': () => fetchText(laptop, `tasks/${anyId()}`),
    "v1/invoke, with the owner's finding and answering it": invoke,
    'A follow-up': onNewTask((taskId) => newTask({ taskId })),
    'SubscribeToTask, to its first event': onNewTask(firstEvent),
    CancelTask: onNewTask((id) => rpc(laptop, 'CancelTask', { id })),
    ListTasks: list({}),
    'ListTasks by state, with artifacts': list({ status: 'TASK_STATE_COMPLETED', includeArtifacts: true }),
    'ListTasks by context': {
      prepare: () => newTask({ contextId: 'named' }),
      work: list({ contextId: 'named' }),
    },
    'ListTasks since a year ago': list({ statusTimestampAfter: daysAgo(365) }),
    'ListTasks since ten days ago': list({ statusTimestampAfter: daysAgo(10) }),
    'ListTasks since an hour ago': list({ statusTimestampAfter: daysAgo(1 / 24) }),
    ...pathRows('Relay', relayed, setting, anyId),
    'Relay: ListTasks': () => rpc(relayed, 'ListTasks', {}),
  };
}
