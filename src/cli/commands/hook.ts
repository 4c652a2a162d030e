import { DAY, MINUTE } from '../../shared/clock.ts';
import { IntrayError, messageOf } from '../../shared/errors.ts';
import { command } from '../command.ts';
import { configOption, printConfigs, withHostIds } from '../host-configs.ts';
import { harmless } from '../terminal.ts';
import { duration } from '../values.ts';

export const hookCommand = command({
  name: 'hook',
  summary: "Show Claude Code's or Codex's permission prompt in the window",
  options: {
    wait: { value: 'TIME', help: 'how long to wait for you (default 5m, at most 7d)' },
    name: { value: 'NAME', help: "the name on its card (default: the host's)" },
    config: configOption,
  },
  notes:
    'The host runs this as its PermissionRequest hook. Only the window, or a device that you allow, can accept\nthe request. With no answer, or if Intray is not running, it prints nothing, and the host asks you itself.',
  examples: ['intray hook --config'],
  async run({ options, call, home }) {
    if (options.config) return withHostIds(await call('hook.configs', {}));
    const waitMs = Math.min(duration('--wait', options.wait) ?? 5 * MINUTE, 7 * DAY);
    if (process.stdin.isTTY)
      throw new IntrayError(
        'invalid_request',
        'A host runs this. `intray hook --config` shows how to set it up.',
      );
    try {
      const verdict = await (await import('../hook/hook.ts')).serveHook(home, waitMs, options.name);
      if (verdict) process.stdout.write(`${JSON.stringify(verdict)}\n`);
    } catch (error) {
      // A host shows any other exit code as a fault, at every prompt, and takes 2 for a denial.
      process.stderr.write(`Intray gives no verdict. ${harmless(messageOf(error))}\n`);
    }
    return undefined;
  },
  print: printConfigs,
});
