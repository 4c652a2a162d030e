import { z } from 'zod';
import type { Job, Outcome, Run } from '../job.ts';
import { inertJson, inherited, runProcess } from './process.ts';
import { briefOf, conversationOf, readWords } from './prompt.ts';

// With no tools, Claude Code still inlines a file named as `@/path` and runs a leading `/command`.
// These flags, the variable below and the shape of the prompt each close a part of that.
const CLAUDE_CODE = [
  'claude',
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
];

const CODEX = [
  'codex',
  'exec',
  '--sandbox',
  'read-only',
  '--skip-git-repo-check',
  '--ephemeral',
  '--ignore-user-config',
  '--ignore-rules',
  '-',
];

const NETWORK = /^(?:(?:HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR))$/i;
const CLAUDE_ACCOUNT = /^(?:ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_OAUTH_TOKEN)$/;
const CODEX_ACCOUNT = /^(?:CODEX_HOME|CODEX_API_KEY|OPENAI_API_KEY|OPENAI_BASE_URL)$/;

const claudeResult = z.object({ is_error: z.boolean(), result: z.string() });

/** Our own words come first, and the sender's only as JSON. */
function promptOf(job: Job): string {
  const conversation = conversationOf(job).map(({ role, content }) => ({
    from: role === 'user' ? 'sender' : 'you',
    text: content,
  }));
  return `${briefOf(job, inertJson)}\n\nThe conversation, as JSON. Answer its last message.\n${inertJson(conversation)}\n`;
}

function parseClaude(output: string): z.infer<typeof claudeResult> | undefined {
  try {
    return claudeResult.parse(JSON.parse(output));
  } catch {
    return undefined;
  }
}

export async function runClaudeCode({ job, signal }: Run): Promise<Outcome> {
  let output = '';
  await runProcess({
    command: CLAUDE_CODE,
    input: promptOf(job),
    env: { ...inherited(NETWORK), ...inherited(CLAUDE_ACCOUNT), CLAUDE_CODE_DISABLE_ATTACHMENTS: '1' },
    signal,
    onOutput: (text) => void (output += text),
  }).catch((error: unknown) => {
    // It reports most faults, such as a missing login, in its result.
    if (!parseClaude(output)?.is_error) throw error;
  });
  const said = parseClaude(output);
  if (!said) throw new Error(`Claude Code gave no result. It wrote: ${output.slice(0, 500)}`);
  if (said.is_error) throw new Error(`Claude Code failed: ${said.result.slice(0, 2000)}`);
  return readWords(said.result);
}

export async function runCodex({ job, signal }: Run): Promise<Outcome> {
  let output = '';
  await runProcess({
    command: CODEX,
    input: promptOf(job),
    env: { ...inherited(NETWORK), ...inherited(CODEX_ACCOUNT) },
    signal,
    onOutput: (text) => void (output += text),
  });
  return readWords(output);
}
