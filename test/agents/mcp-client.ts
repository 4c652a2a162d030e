import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';

/** Connects as a host would, from the config that Settings shows. */
export async function connect(call, name = 'some-host', options = {}) {
  const [{ config }] = await call('mcp.configs', {});
  const client = new Client({ name, version: '1' }, options);
  await client.connect(new StdioClientTransport(JSON.parse(config).mcpServers.intray));
  onTestFinished(() => client.close());
  async function run(tool: string, input = {}, signal?: AbortSignal) {
    const { content, isError } = (await client.callTool({ name: tool, arguments: input }, { signal })) as any;
    if (isError) throw new Error(content[0].text);
    return { ...JSON.parse(content[0].text), content };
  }
  return { client, run };
}
