import { command } from '../command.ts';
import { configOption, printConfigs, withHostIds } from '../host-configs.ts';

export const mcpCommands = [
  command({
    name: 'mcp',
    summary: 'Let an MCP host read tasks and draft answers, over stdio',
    options: {
      name: { value: 'NAME', help: "the name on what it writes (default: the host's own)" },
      config: configOption,
    },
    notes: '`intray agents set SLUG --grant none|draft|send` says what it may do in each inbox.',
    examples: ['intray mcp --config', 'claude mcp add intray -- intray mcp'],
    async run({ options, call, home }) {
      if (options.config) return withHostIds(await call('mcp.configs', {}));
      if (process.stdin.isTTY)
        process.stderr.write('This waits for an MCP host. `intray mcp --config` shows how to connect one.\n');
      (await import('../mcp/server.ts')).serveMcp(home, options.name);
      return undefined;
    },
    print: printConfigs,
  }),
];
