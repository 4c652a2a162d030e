// What `intray mcp --config` and `intray hook --config` both give.
import type { HostConfig } from '../contract/responders.ts';

export const configOption = { help: 'print what to paste into each host, and exit' } as const;

export const withHostIds = (configs: HostConfig[]): (HostConfig & { id: string })[] =>
  configs.map((each) => ({ id: each.host, ...each }));

export const printConfigs = (configs: HostConfig[] = []): string =>
  configs.map(({ host, where, config }) => `${host}: ${where}\n\n${config}`).join('\n\n');
