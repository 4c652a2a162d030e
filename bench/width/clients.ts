// The owner's other ways in: a paired browser's calls, an MCP host and the command line.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { request } from 'undici';
import { createClient } from '../../src/cli/client.ts';
import { pair, startWeb } from '../../test/devices/support.ts';
import { CLI } from '../support/servers.ts';
import type { Rows, Setting } from './setting.ts';

export async function browserRows({ laptop, text, word, anyId, onNewTask }: Setting): Promise<Rows> {
  await startWeb(laptop);
  const { base, headers } = await pair(laptop);
  async function call(name: string, input: object): Promise<void> {
    const { statusCode, body } = await request(`${base}/rpc/${name}`, {
      method: 'POST',
      headers: { ...headers, origin: base },
      body: JSON.stringify(input),
    });
    const answer = await body.text();
    if (statusCode !== 200) throw new Error(answer);
  }
  return {
    'Browser: the Inbox': () => call('tasks.list', {}),
    'Browser: a thread': () => call('tasks.thread', { id: anyId() }),
    'Browser: search': () => call('search.tasks', { query: word() }),
    'Browser: reply': onNewTask((id) => call('tasks.answer', { id, kind: 'reply', text: text() })),
  };
}

export async function connectHost({ call }: Setting): Promise<Client> {
  await call('agents.set', { agent: 'main', grant: 'send' });
  const [{ config }] = await call('mcp.configs', {});
  const host = new Client({ name: 'bench', version: '1' });
  await host.connect(new StdioClientTransport(JSON.parse(config).mcpServers.intray));
  return host;
}

export function hostRows({ home, call, text, word, anyId, onNewTask }: Setting, host: Client): Rows {
  async function run(name: string, input = {}): Promise<void> {
    const { content, isError } = await host.callTool({ name, arguments: input });
    if (isError) throw new Error(JSON.stringify(content));
  }
  const asker = createClient(home, { kind: 'agent', name: 'bench', session: 'timed' });
  return {
    'MCP: list_tasks': () => run('list_tasks'),
    'MCP: get_task': () => run('get_task', { id: anyId() }),
    'MCP: search_tasks': () => run('search_tasks', { query: word() }),
    'MCP: wait_for_task, with one waiting': () => run('wait_for_task', { seconds: 0 }),
    'MCP: list_contacts': () => run('list_contacts'),
    'MCP: organize_task': () => run('organize_task', { id: anyId(), add_labels: ['by host'] }),
    'MCP: save_draft': onNewTask((id) => run('save_draft', { id, text: text() })),
    'MCP: reply': onNewTask((id) => run('reply', { id, text: text() })),
    'MCP: notify_owner': { work: () => run('notify_owner', { message: text(80) }), runs: 8 },
    'A local request: asked, decided and read': async () => {
      const { id } = await asker.call('localRequests.open', { question: { message: text(80) } });
      const outcome = asker.call('localRequests.wait', { id });
      await call('decisions.decide', { id, verdicts: [{ type: 'reject' }] });
      await outcome;
    },
  };
}

export function commandRows({ home, word, anyId, onNewTask }: Setting): Rows {
  const runs = 8;
  const node = (...words: string[]) =>
    promisify(execFile)(process.execPath, words, { env: { ...process.env, INTRAY_HOME: home } });
  return {
    'Bare `node -e 0`': { work: () => node('-e', '0'), runs },
    'CLI: list': { work: () => node(CLI, 'list'), runs },
    'CLI: show': { work: () => node(CLI, 'show', anyId()), runs },
    'CLI: search': { work: () => node(CLI, 'search', word()), runs },
    'CLI: reply': onNewTask((id) => node(CLI, 'reply', id, '--text', 'Yes'), runs),
  };
}
