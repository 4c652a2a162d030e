import { randomUUID } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { submittedStatus } from '../../a2a/model/new-task.ts';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import {
  type Preset,
  type Program,
  RESPONDER_LIMITS,
  type Responder,
  type SavedResponder,
} from '../../contract/responders.ts';
import { SECOND } from '../../shared/clock.ts';
import type { Message } from '../../a2a/model/a2a-types.ts';
import type { Handlers } from '../core/handlers.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { findAgent } from '../directory/agents.ts';
import { findContact } from '../directory/contacts.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { RunInput } from './run-input.ts';
import { readInstructions, readOwnerText } from './notes.ts';
import { pinCommand } from './programs/find-program.ts';
import { findPreset, readAccount } from './programs/presets.ts';
import { authorOf, type Programs } from './programs/programs.ts';
import type { Responders } from './responders.ts';
import type { RunQueue } from './run-queue.ts';
import { deleteLocalIds } from './thread-state.ts';
import { dropAllQuestions } from './owner-questions.ts';

export type ResponderHandlers = Handlers<`responders.${string}`>;

const VERBS = { reply: 'replied', ask: 'asked', update: 'sent an update', decline: 'declined' };

function sampleInput(now: number): Omit<RunInput, 'instructions' | 'notes'> {
  const ids = { id: randomUUID(), contextId: randomUUID() };
  const message: Message = {
    messageId: randomUUID(),
    taskId: ids.id,
    contextId: ids.contextId,
    role: 'ROLE_USER',
    parts: [{ text: 'This is a test from Intray. Please answer with a short greeting.' }],
  };
  const task = { ...ids, status: submittedStatus(ids, now), history: [message] };
  return {
    task: { id: ids.id, state: 'submitted', json: JSON.stringify(task) },
    earlier: [],
    from: 'You',
  };
}

/** Fills in what the window's form leaves out: a preset's path and variables, and the key if the URL's origin is unchanged. */
function withStored(program: Program, stored: Program | undefined): Program {
  if (stored?.kind === program.kind && 'path' in stored) return { ...stored, ...program } as Program;
  if (!('url' in program) || program.key !== undefined || !stored || !('url' in stored)) return program;
  return new URL(stored.url).origin === new URL(program.url).origin
    ? { ...program, key: stored.key }
    : program;
}

const isPreset = (program: Program): program is Preset =>
  program.kind === 'claude-code' || program.kind === 'codex';

async function sayDestination(preset: Preset): Promise<string> {
  return `Mail goes to ${(await readAccount(preset)).destination}.`;
}

const urlOf = (responder: Responder | undefined): string | undefined =>
  responder && 'url' in responder.program ? responder.program.url : undefined;

export function responderHandlers(
  core: TaskCore,
  {
    responders,
    programs,
    runs,
    removeResponder,
  }: {
    responders: Responders;
    programs: Programs;
    runs: RunQueue;
    removeResponder: (tx: Transaction, agentId: string) => void;
  },
): ResponderHandlers {
  const { store, clock, home, lifecycle } = core;
  const stopping = new AbortController();
  lifecycle.onStop(() => stopping.abort(new Error('Intray is shutting down.')));

  function shown(responder: Responder): SavedResponder {
    const { id, slug } = findAgent(store, responder.agent);
    const { key, variables: _, ...program } = { key: undefined, variables: undefined, ...responder.program };
    return { id, ...responder, agent: slug, program, hasKey: Boolean(key) };
  }

  function resolved(given: Responder): Responder {
    const { id } = findAgent(store, given.agent);
    if (given.instructionsFile && !isAbsolute(given.instructionsFile))
      throw new IntrayError('invalid_params', 'Give the whole path of the file.', {
        field: 'instructionsFile',
      });
    const sendTo = given.sendTo?.map((contact) => findContact(store, contact, id).id) ?? null;
    return { ...given, agent: id, sendTo, program: withStored(given.program, responders.get(id)?.program) };
  }

  return {
    'responders.list': () => responders.all().map(shown),

    async 'responders.destination'({ agent, kind }) {
      const stored = responders.get(findAgent(store, agent).id)?.program;
      const name = authorOf({ kind });
      try {
        return { name, ok: true, detail: await sayDestination(stored?.kind === kind ? stored : { kind }) };
      } catch (error) {
        return { name, ok: false, detail: messageOf(error) };
      }
    },

    async 'responders.set'({ shell, ...given }) {
      const responder = resolved(given);
      const { agent, program, send } = responder;
      if (program.kind === 'codex' && send)
        throw new IntrayError(
          'invalid_params',
          'Codex cannot be run without tools or its own instructions file, so it may only draft.',
          { field: 'send' },
        );
      responder.instructions = await readInstructions(responder);
      if (program.kind === 'command' && shell) program.command = pinCommand(program.command, shell);
      if (isPreset(program) && shell) {
        program.path = findPreset(program, shell);
        program.variables = (await readAccount({ ...program, variables: shell.variables })).inherited;
      }
      await store.write((tx) => {
        if (urlOf(responders.get(agent)) !== urlOf(responder)) {
          dropAllQuestions(tx, core, agent);
          deleteLocalIds(tx, agent);
        }
        responders.set(tx, agent, responder);
      });
      runs.resume();
      return shown(responder);
    },

    'responders.remove': ({ agent }) =>
      store.write((tx) => {
        const { id, slug } = findAgent(store, agent);
        if (!responders.get(id)) throw new IntrayError('not_found', `The agent ${slug} has no responder.`);
        removeResponder(tx, id);
        return null;
      }),

    async 'responders.test'(given, { signal }) {
      const responder = resolved(given);
      const { program } = responder;
      const name = authorOf(program);
      const startedAt = clock.now();
      const timeoutSeconds = Math.min(responder.timeoutSeconds, RESPONDER_LIMITS.testSeconds);
      try {
        const { kind, text, local, forOwner } = await programs.run(
          { program, timeoutSeconds },
          {
            input: { ...sampleInput(startedAt), ...(await readOwnerText(home, responder)) },
            signal: AbortSignal.any(signal ? [signal, stopping.signal] : [stopping.signal]),
            local: {},
            onChunk() {},
            onProgress() {},
          },
        );
        const seconds = ((clock.now() - startedAt) / SECOND).toFixed(1);
        if (program.kind === 'a2a' && local?.task)
          await programs.cancelLocalTask(program, local.task.id).catch(() => {});
        const excerpt = text.length > 200 ? `${text.slice(0, 200).toWellFormed()}…` : text;
        const destination = isPreset(program) ? `${await sayDestination(program)} ` : '';
        return {
          name,
          ok: true,
          detail: `${destination}It ${forOwner ? 'asked you' : VERBS[kind]} in ${seconds} s: ${excerpt || '(no text)'}`,
        };
      } catch (error) {
        return { name, ok: false, detail: messageOf(error) };
      }
    },
  };
}
