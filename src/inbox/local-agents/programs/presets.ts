// The responders that run Claude Code or Codex, with as few tools as each allows.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { IntrayError, messageOf } from '../../../shared/errors.ts';
import type { Preset, ShellContext } from '../../../contract/responders.ts';
import type { ProgramOutput, Run } from '../run-input.ts';
import { findProgram } from './find-program.ts';
import type { Account } from './preset-accounts.ts';
import { inertJson, runProcess } from './run-process.ts';
import { systemPromptOf, conversationOf, parseModelOutput, tooLongHint } from './prompt.ts';

// With no tools, Claude Code still inlines a file named as `@/path` and runs a leading `/command`.
// These flags, the variable below and the shape of the prompt each prevent a part of that.
const CLAUDE_CODE = [
  '-p',
  '--tools',
  '',
  '--strict-mcp-config',
  '--safe-mode',
  '--restricted',
  '--disable-slash-commands',
  '--permission-prompts',
  'none',
  '--no-session-persistence',
  '--output-format',
  'json',
  '--system-prompt',
  'You answer mail for the owner of an inbox. You have no tools.',
];

// Codex has no mode without tools. These are the ones that reach files, accounts, other agents or the network.
const CODEX_FEATURES_OFF = [
  'shell_tool',
  'unified_exec',
  'view_image',
  'apps',
  'plugins',
  'browser_use',
  'computer_use',
  'image_generation',
  'multi_agent',
  'hooks',
  'multi_agent_v2',
  'goals',
  'sleep_tool',
];

const CODEX = [
  'exec',
  '--sandbox',
  'read-only',
  '--skip-git-repo-check',
  '--ephemeral',
  '--ignore-user-config',
  '--ignore-rules',
  ...CODEX_FEATURES_OFF.flatMap((feature) => ['-c', `features.${feature}=false`]),
  '-c',
  'web_search=disabled',
  // A model's own metadata turns sub-agents on, whatever the feature says.
  '-c',
  'agents.enabled=false',
];

const claudeResult = z.object({ is_error: z.boolean(), result: z.string() });

export function findPreset({ kind, path }: Preset, shell?: ShellContext): string {
  const name = kind === 'codex' ? 'codex' : 'claude';
  try {
    return findProgram(path && !shell && existsSync(path) ? path : name, shell);
  } catch {
    const hint = shell
      ? ''
      : `, or run \`intray responder set AGENT --preset ${kind}\` in a terminal that finds it`;
    throw new IntrayError(
      'invalid_params',
      `${name} was not found on the PATH or in the usual folders. Install it${hint}.`,
    );
  }
}

/** Reads the owner's settings afresh. `variables` stands in for the environment of a terminal. */
export async function readAccount({ kind, variables }: Preset): Promise<Account> {
  const { claudeAccount, codexAccount } = await import('./preset-accounts.ts');
  return (kind === 'codex' ? codexAccount : claudeAccount)({ ...process.env, ...variables });
}

/** The instructions come first, and the sender's text only as JSON, so that it cannot pass for a command. */
async function promptOf(run: Run): Promise<string> {
  const conversation = (await conversationOf(run)).map(({ role, content }) => ({
    from: role === 'user' ? 'sender' : 'you',
    text: content,
  }));
  return `${systemPromptOf(run.input, inertJson)}\n\nThe conversation, as JSON. Answer its last message.\n${inertJson(conversation)}\n`;
}

function parseClaude(output: string): z.infer<typeof claudeResult> | undefined {
  try {
    return claudeResult.parse(JSON.parse(output));
  } catch {
    return undefined;
  }
}

export async function runClaudeCode(preset: Preset, run: Run): Promise<ProgramOutput> {
  const account = await readAccount(preset);
  let output = '';
  await runProcess({
    command: [findPreset(preset), ...CLAUDE_CODE, ...account.args],
    input: await promptOf(run),
    env: { ...account.inherited, ...account.env, CLAUDE_CODE_DISABLE_ATTACHMENTS: '1' },
    signal: run.signal,
    onOutput: (text) => void (output += text),
  }).catch((error: unknown) => {
    // Claude Code reports most errors, such as a missing login, in its result.
    if (!parseClaude(output)?.is_error) throw error;
  });
  const parsed = parseClaude(output);
  if (!parsed) throw new Error(`Claude Code gave no result. It wrote: ${output.slice(0, 500)}`);
  if (parsed.is_error)
    throw new Error(
      `Claude Code failed: ${parsed.result.slice(0, 2000)}${tooLongHint(parsed.result, run.input, 'its model')}`,
    );
  return parseModelOutput(parsed.result);
}

export async function runCodex(preset: Preset, run: Run): Promise<ProgramOutput> {
  const account = await readAccount(preset);
  let output = '';
  await runProcess({
    command: [findPreset(preset), ...CODEX, ...account.args, '-'],
    input: await promptOf(run),
    env: { ...account.inherited, ...account.env },
    signal: run.signal,
    onOutput: (text) => void (output += text),
  }).catch((error: unknown) => {
    const message = messageOf(error);
    throw new Error(message + tooLongHint(message, run.input, 'its model'));
  });
  return parseModelOutput(output);
}
