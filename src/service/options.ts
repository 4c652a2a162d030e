import { userInfo } from 'node:os';
import { z } from 'zod';
import { dataFolder } from '../shared/data-folder.ts';
import type { Log } from '../shared/log.ts';
import { slug } from '../contract/names.ts';
import { parseInput } from '../shared/parse-input.ts';
import { DEFAULT_SETTINGS } from '../contract/settings.ts';
import type { Clock } from '../shared/clock.ts';
import type { OnLongUpgrade } from '../inbox/core/database.ts';
import type { CliCommand } from '../inbox/local-agents/cli-command.ts';
import type { Lookup } from '../shared/http/lookup.ts';

export interface ServiceOptions {
  home: string;
  cliCommand: CliCommand;
  /** Both are kept for later starts. Port 0 takes a free one. */
  port?: number;
  handle?: string;
  /** The id of a device, which may accept hooks' requests from then on. */
  acceptHooksOn?: string;
  /** Whether the owner is at this computer, where the app's own notifications reach them. */
  isDesktopInUse?: () => boolean;
  onLongUpgrade?: OnLongUpgrade;
  clock?: Clock;
  lookup?: Lookup;
  /** By default, a file in the data folder. */
  log?: Log;
}

const PORT_RULE = 'give a whole number from 0 to 65535';
const port = z.coerce.number(PORT_RULE).int(PORT_RULE).min(0, PORT_RULE).max(65_535, PORT_RULE);

/** `flags` are the command line's, which win over the environment. */
export function serviceOptionsFromEnv(
  env: NodeJS.ProcessEnv = process.env,
  flags: { port?: string; handle?: string } = {},
): Pick<ServiceOptions, 'home' | 'port' | 'handle'> {
  function read<Schema extends z.ZodType>(
    name: 'port' | 'handle',
    schema: Schema,
  ): z.output<Schema> | undefined {
    if (flags[name] !== undefined) return parseInput(schema, flags[name], `--${name}`);
    const variable = `INTRAY_${name.toUpperCase()}`;
    return env[variable]?.trim() ? parseInput(schema, env[variable], variable) : undefined;
  }
  return { home: dataFolder(env), port: read('port', port), handle: read('handle', slug) };
}

/** A new inbox works at once, under the user's login name, until the owner picks a handle. */
export function suggestedHandle(): string {
  try {
    return slug.parse(userInfo().username.replaceAll(/[\s._]+/g, '-'));
  } catch {
    return DEFAULT_SETTINGS.handle;
  }
}
