// Runs a responder's program, of whichever kind, under its limits on time and output.
import { basename } from 'node:path';
import { LIMITS } from '../../../shared/limits.ts';
import { parseInput } from '../../../shared/parse-input.ts';
import type { Program, Responder } from '../../../contract/responders.ts';
import { content } from '../../../contract/tasks.ts';
import { SECOND } from '../../../shared/clock.ts';
import type { TaskCore } from '../../tasks/task-core.ts';
import { createGuardedClient } from '../../../shared/http/guarded-client.ts';
import type { Lookup } from '../../../shared/http/lookup.ts';
import type { ProgramOutput, RunResult, Run, Server } from '../run-input.ts';
import { cancelLocalTask, runLocalServer } from './a2a-server.ts';
import { runChat } from './chat-endpoint.ts';
import { runCommand, tooMuchText } from './command.ts';
import { runClaudeCode, runCodex } from './presets.ts';
import { receivedFiles } from '../../../a2a/client/received-files.ts';
import { type FileStore, writeFile } from '../../../a2a/model/files.ts';

export interface Programs {
  /** Rejects with an error whose message is written for the owner. */
  run(responder: Pick<Responder, 'program' | 'timeoutSeconds'>, run: Omit<Run, 'files'>): Promise<RunResult>;
  cancelLocalTask(server: Server, id: string): Promise<void>;
  /** Loads the libraries that this kind needs, so that its first task does not wait for them. */
  warmUp(program: Program): void;
}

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

/** The author's name on a responder's answers. It is never `owner` or `intray`, which are reserved. */
export function authorOf(program: Program): string {
  const name = nameOf(program).slice(0, LIMITS.nameCharacters);
  return /^(?:owner|intray)$/i.test(name) ? `${name} (responder)` : name;
}

function checkLength(characters: number): void {
  if (characters > LIMITS.textCharacters) throw tooMuchText();
}

/** Validates a responder's result by the same rules as the owner's own answers. */
function checked({ kind, thought, local, forOwner, ...given }: RunResult): RunResult {
  checkLength(given.text.length);
  const { text, files, links, data } = parseInput(content, given);
  if (kind !== 'decline' && text.trim() === '' && files.length === 0 && !links?.length && data === undefined)
    throw new Error('The responder ended without writing an answer.');
  const shortThought = thought?.trim().slice(0, LIMITS.textCharacters).toWellFormed();
  return { kind, text, files, links, data, thought: shortThought, local, ...(forOwner && { forOwner }) };
}

async function withFilesStored(output: ProgramOutput, files: FileStore): Promise<RunResult> {
  if (output.files.length > LIMITS.parts) throw new Error(`A message holds at most ${LIMITS.parts} parts.`);
  const stored: RunResult['files'] = [];
  for (const file of output.files) {
    const ref = 'file' in file ? file : await writeFile(files.create(), [Buffer.from(file.base64, 'base64')]);
    stored.push({ name: file.name, mediaType: file.mediaType, file: ref.file, size: ref.size });
  }
  return { ...output, files: stored };
}

export function createPrograms({ clock, lifecycle, files }: TaskCore, lookup: Lookup): Programs {
  const client = createGuardedClient(lookup);
  lifecycle.onStop(client.close);

  async function start(program: Program, run: Run): Promise<ProgramOutput> {
    switch (program.kind) {
      case 'command':
        return runCommand(program.command, run);
      case 'claude-code':
        return runClaudeCode(program, run);
      case 'codex':
        return runCodex(program, run);
      case 'chat':
        return runChat(program, run, client);
      case 'a2a':
        return runLocalServer(program, run, { client, clock, files });
    }
  }

  return {
    cancelLocalTask: (server, id) => cancelLocalTask(server, id, { client, clock, files }),

    warmUp({ kind }) {
      if (kind === 'chat' || kind === 'a2a') client.warmUp();
    },

    async run({ program, timeoutSeconds }, run) {
      const timeout = new AbortController();
      const cancelTimer = clock.after(timeoutSeconds * SECOND, () =>
        timeout.abort(
          new Error(`The responder was stopped after its ${timeoutSeconds} s without an answer.`),
        ),
      );
      const signal = AbortSignal.any([run.signal, timeout.signal]);
      let streamed = 0;
      function onChunk(text: string): void {
        checkLength((streamed += text.length));
        run.onChunk(text);
      }
      function onProgress(text: string): void {
        checkLength(text.length);
        run.onProgress(text);
      }
      const received = receivedFiles(files);
      try {
        const output = await start(program, { ...run, files: received, signal, onChunk, onProgress });
        return checked(await withFilesStored(output, received));
      } catch (error) {
        received.discard();
        throw signal.aborted ? signal.reason : error;
      } finally {
        cancelTimer();
      }
    },
  };
}
