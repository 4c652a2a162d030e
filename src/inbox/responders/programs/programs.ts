import { basename } from 'node:path';
import { LIMITS } from '../../../contract/limits.ts';
import type { Program, Responder } from '../../../contract/responders.ts';
import { type Clock, SECOND } from '../../../contract/time.ts';
import { partsOf } from '../../tasks/answers.ts';
import type { Outcome, Run } from '../job.ts';
import { runChat } from './chat.ts';
import { runCommand } from './command.ts';
import { runClaudeCode, runCodex } from './presets.ts';

export type ProgramOf<Kind extends Program['kind']> = Extract<Program, { kind: Kind }>;

function nameOf(program: Program): string {
  switch (program.kind) {
    case 'command': {
      // For `node answer.js`, the script says more than the program.
      const script = program.command
        .slice(1, 3)
        .find((arg) => /^[^-\n][^\n]*\.(?:[cm]?[jt]s|py|sh|rb|ps1)$/.test(arg));
      return basename(script ?? program.command[0] ?? '');
    }
    case 'claude-code':
      return 'Claude Code';
    case 'codex':
      return 'Codex';
    case 'chat':
      return program.model;
    case 'a2a':
      return new URL(program.url).host;
  }
}

/** The name on what it writes, which is never one of the two that mean the owner or Intray itself. */
export function authorOf(program: Program): string {
  const name = nameOf(program).slice(0, LIMITS.nameCharacters);
  return /^(?:owner|intray)$/i.test(name) ? `${name} (responder)` : name;
}

async function start(program: Program, run: Run): Promise<Outcome> {
  switch (program.kind) {
    case 'command':
      return runCommand(program.command, run);
    case 'claude-code':
      return runClaudeCode(run);
    case 'codex':
      return runCodex(run);
    case 'chat':
      return runChat(program, run);
    case 'a2a':
      return (await import('./a2a.ts')).runLocalServer(program, run);
  }
}

export async function cancelLocal(program: ProgramOf<'a2a'>, taskId: string): Promise<void> {
  await (await import('./a2a.ts')).cancelLocalTask(program, taskId);
}

function checkLength(characters: number): void {
  if (characters > LIMITS.textCharacters)
    throw new Error(
      `The responder wrote more than ${LIMITS.textCharacters} characters of text. A longer answer must be a file.`,
    );
}

/** Runs any kind of responder under its caps. Rejects with words for the owner. */
export async function runProgram(
  { program, timeoutSeconds }: Pick<Responder, 'program' | 'timeoutSeconds'>,
  clock: Clock,
  run: Run,
): Promise<Outcome> {
  const timeout = new AbortController();
  const cancelTimer = clock.after(timeoutSeconds * SECOND, () =>
    timeout.abort(new Error(`The responder was stopped after its ${timeoutSeconds} s without an answer.`)),
  );
  const signal = AbortSignal.any([run.signal, timeout.signal]);
  let streamed = 0;
  try {
    const outcome = await start(program, {
      ...run,
      signal,
      onChunk(text) {
        checkLength((streamed += text.length));
        run.onChunk(text);
      },
      onProgress(text) {
        checkLength(text.length);
        run.onProgress(text);
      },
    });
    const { kind, text, files, links, data, thought } = outcome;
    checkLength(text.length);
    if (kind !== 'decline') {
      if (text.trim() === '' && files.length === 0 && !links?.length && data === undefined)
        throw new Error('The responder ended without writing an answer.');
      partsOf(outcome);
    }
    return { ...outcome, thought: thought?.trim().slice(0, LIMITS.textCharacters).toWellFormed() };
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    cancelTimer();
  }
}
