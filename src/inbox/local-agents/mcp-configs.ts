import type { Output } from '../../contract/api.ts';
import { type CliCommand, variablesFor, withCaveat } from './cli-command.ts';

/** What to paste into each MCP host. Each names `intray` by its full path, since a host may lack the shell's PATH. */
export function mcpConfigs(cli: CliCommand, home: string): Output<'mcp.configs'> {
  const variables = variablesFor(cli, home);
  const env = Object.fromEntries(variables);
  const server = { command: cli.command, args: [...cli.args, 'mcp'], ...(variables.length > 0 && { env }) };
  const config = JSON.stringify({ mcpServers: { intray: server } }, null, 2);
  // A JSON string is also a TOML string.
  const toml = [
    '[mcp_servers.intray]',
    `command = ${JSON.stringify(server.command)}`,
    `args = [${server.args.map((arg) => JSON.stringify(arg)).join(', ')}]`,
    ...variables.map(([name, value]) => `env.${name} = ${JSON.stringify(value)}`),
  ].join('\n');
  const hosts = [
    { host: 'Claude Code', where: '.mcp.json in a project, or ~/.claude.json for all projects', config },
    {
      host: 'Claude Desktop',
      where: 'claude_desktop_config.json (Settings, Developer, Edit Config)',
      config,
    },
    { host: 'Cursor', where: '~/.cursor/mcp.json', config },
    { host: 'Codex', where: '~/.codex/config.toml', config: toml },
    {
      host: 'VS Code',
      where: '.vscode/mcp.json in a project, or "MCP: Open User Configuration" for all projects',
      config: JSON.stringify({ servers: { intray: { type: 'stdio', ...server } } }, null, 2),
    },
  ];
  return withCaveat(cli, hosts);
}
