import { statSync } from 'node:fs';
import type { CallApi } from '../../contract/api.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Program, Responder } from '../../contract/responders.ts';
import { SECOND } from '../../shared/clock.ts';
import { RESPONDER_REMOVAL_WARNING } from '../../shared/owner-text.ts';
import { confirm, yes } from '../confirm.ts';
import { type Command, command } from '../command.ts';
import { pathFrom } from '../paths.ts';
import { counted, showing, table } from '../terminal.ts';
import { textInFile } from '../text.ts';
import { duration, misuse, oneOf, wholeNumber } from '../values.ts';

interface ProgramOptions {
  preset?: string;
  chat?: string;
  model?: string;
  a2a?: string;
  key?: string;
}

function programFrom(words: string[], { preset, chat, model, a2a, key }: ProgramOptions): Program {
  if ([words[0], preset, chat, a2a].filter((given) => given !== undefined).length !== 1)
    throw misuse('Name one responder: a command after --, or --preset, --chat or --a2a.');
  if ((chat === undefined) !== (model === undefined)) throw misuse('--chat and --model go together.');
  if (chat !== undefined && model !== undefined) return { kind: 'chat', url: chat, model, key };
  if (a2a !== undefined) return { kind: 'a2a', url: a2a, key };
  if (key !== undefined) throw misuse('--key goes with --chat or --a2a.');
  if (preset !== undefined)
    return { kind: oneOf('--preset', preset.trim().replace(/\s+/, '-'), ['claude-code', 'codex']) };
  return { kind: 'command', command: words };
}

function instructionsFrom(
  text: string | undefined,
  path: string | undefined,
): { instructions?: string; instructionsFile?: string } {
  if (path === undefined) return { instructions: text };
  if (text !== undefined) throw misuse('Give --instructions or --instructions-file, not both.');
  const instructions = textInFile('--instructions-file', path);
  const file = pathFrom(path);
  // A pipe or /dev/stdin can be read only once, so its text is stored instead.
  const lasts = statSync(file).isFile() && !/^\/(?:dev\/(?:stdin|fd)|proc)\b/.test(file);
  return lasts ? { instructionsFile: file } : { instructions };
}

function programText(program: Program): string {
  if (program.kind === 'command')
    return program.command.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(' ');
  if (program.kind === 'chat') return `${program.model} at ${program.url}`;
  return program.kind === 'a2a' ? `the A2A server at ${program.url}` : program.kind;
}

function modeOf({ send, sendTo }: Responder): string {
  if (!send) return 'drafts';
  return sendTo ? `sends to ${counted(sendTo.length, 'contact')}` : 'sends';
}

async function storedFor(call: CallApi, agent: string): Promise<Responder> {
  const [responders, agents] = await Promise.all([call('responders.list', {}), call('agents.list', {})]);
  const name = agent.trim().toLowerCase().split(/[/@]/).findLast(Boolean) ?? '';
  const id = agents.find((each) => [each.id, each.slug, ...each.aliases].includes(name))?.id;
  const found = responders.find((responder) => responder.id === id);
  if (!found)
    throw new IntrayError(
      'not_found',
      `"${agent}" has no responder. \`intray responder list\` shows which do.`,
    );
  return found;
}

function pauseSwitch(name: string, summary: string, respondersPaused: boolean, done: string): Command {
  return command({
    name: `responder ${name}`,
    summary,
    examples: [`intray responder ${name}`],
    run: async ({ call }) => ({
      paused: (await call('settings.set', { respondersPaused })).respondersPaused,
    }),
    print: () => done,
  });
}

export const responderCommands = [
  command({
    name: 'responder set',
    summary: "Have a local agent answer an agent's new tasks",
    args: ['<agent>', '[command...]'],
    options: {
      preset: { value: 'NAME', help: 'claude-code or codex' },
      chat: { value: 'URL', help: 'an OpenAI-compatible endpoint' },
      model: { value: 'NAME', help: 'the model, for --chat' },
      a2a: { value: 'URL', help: 'an A2A server of your own' },
      key: { value: 'KEY', help: "the endpoint's or server's key" },
      instructions: { value: 'TEXT', help: 'what you want of it' },
      instructionsFile: { value: 'PATH', help: 'the same, from a file that each run reads afresh' },
      send: { help: 'send its answers without your review' },
      sendTo: { value: 'CONTACT', many: true, help: 'send only to this contact; may be repeated' },
      shareThought: { help: 'let callers see its reasoning' },
      timeout: { value: 'TIME', help: 'for one run (default 5m)' },
      concurrentRuns: { value: 'N', help: 'default 2' },
      runsPerHour: { value: 'N', help: 'default 120; 0 is no limit' },
      turnsPerThread: { value: 'N', help: 'runs in a thread until you take part (default 20)' },
    },
    notes:
      'A command gets the task as A2A JSON on stdin, and prints the reply. No shell is used.\nThis replaces the whole set-up, so an option that you leave out returns to its default.',
    examples: [
      'intray responder set main -- python3 answer.py',
      'intray responder set main --preset claude-code --instructions "Be brief."',
      'intray responder set main --chat localhost:11434 --model llama3.2 --send-to bo',
    ],
    async run({ args: [agent, words], options, call }) {
      const timeout = duration('--timeout', options.timeout);
      const responder = await call('responders.set', {
        agent,
        program: programFrom(words, options),
        shell: { folder: process.cwd(), path: process.env.PATH ?? '', variables: process.env },
        ...instructionsFrom(options.instructions, options.instructionsFile),
        send: options.send || options.sendTo.length > 0,
        sendTo: options.sendTo.length > 0 ? options.sendTo : null,
        shareThought: options.shareThought,
        timeoutSeconds: timeout && Math.ceil(timeout / SECOND),
        concurrentRuns: wholeNumber('--concurrent-runs', options.concurrentRuns),
        runsPerHour: wholeNumber('--runs-per-hour', options.runsPerHour),
        turnsPerThread: wholeNumber('--turns-per-thread', options.turnsPerThread),
      });
      const { kind } = responder.program;
      const check =
        kind === 'claude-code' || kind === 'codex'
          ? await call('responders.destination', { agent, kind })
          : null;
      return {
        ...responder,
        destination: check?.detail,
        paused: (await call('settings.get', {})).respondersPaused,
      };
    },
    print: (responder) =>
      [
        `New tasks for ${responder.agent} go to ${programText(responder.program)}`,
        ...(responder.destination ? [responder.destination] : []),
        ...(responder.instructionsFile
          ? [`Each run reads its instructions from ${responder.instructionsFile}`]
          : []),
        responder.send
          ? `It ${modeOf(responder)} without your review, but only drafts for anonymous or flagged mail.`
          : 'It only drafts. `intray drafts list` shows what it wrote.',
        responder.paused
          ? 'Responders are paused. `intray responder resume` starts them.'
          : `\`intray responder test ${responder.agent}\` tries it.`,
      ].join('\n'),
  }),

  command({
    name: 'responder list',
    summary: 'List responders',
    examples: ['intray responder list'],
    async run({ call }) {
      const { respondersPaused: paused } = await call('settings.get', {});
      return (await call('responders.list', {})).map((responder) => ({ ...responder, paused }));
    },
    print: (responders) =>
      responders.length === 0
        ? 'No responders yet. `intray responder set --help` shows how to add one.'
        : table(
            responders.map((each) => [
              each.agent,
              modeOf(each) + (each.paused ? ', paused' : ''),
              programText(each.program),
            ]),
            ['AGENT', 'MODE', 'RESPONDER'],
          ),
  }),

  command({
    name: 'responder test',
    summary: 'Try a responder on a sample task',
    args: ['<agent>'],
    examples: ['intray responder test main'],
    run: async ({ args: [agent], call }) =>
      showing('Waiting for its answer', call('responders.test', await storedFor(call, agent))),
    print: ({ name, ok, detail }) => `${name} ${ok ? 'works' : 'does not work'}. ${detail}`,
    failed: ({ ok }) => !ok,
  }),

  command({
    name: 'responder remove',
    summary: "Remove an agent's responder, and stop its runs",
    args: ['<agent>'],
    options: { yes },
    examples: ['intray responder remove main'],
    async run({ args: [agent], options, call }) {
      const { agent: slug } = await storedFor(call, agent);
      if (!options.yes)
        await confirm(`This removes the responder of ${slug}. ${RESPONDER_REMOVAL_WARNING}`, {
          withNoTerminal: 'warn',
        });
      return call('responders.remove', { agent });
    },
    print: () => 'Removed. Its drafts are still there.',
  }),

  pauseSwitch(
    'pause',
    'Stop all responders',
    true,
    'Paused. New tasks queue until `intray responder resume`.',
  ),
  pauseSwitch('resume', 'Let responders run again', false, 'Responders are running.'),
];
