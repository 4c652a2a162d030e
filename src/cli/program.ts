// Builds the argument parser from the command table, runs one command, and prints its result or error.
import { once } from 'node:events';
import { Command as Parser, CommanderError, InvalidArgumentError, Option } from 'commander';
import { version } from '../../package.json' with { type: 'json' };
import { dataFolder } from '../shared/data-folder.ts';
import { messageOf, IntrayError } from '../shared/errors.ts';
import { createClient } from './client.ts';
import type { Command, Invocation, OptionSpec, Printed } from './command.ts';
import { SECTIONS } from './sections.ts';
import { harmless, harmlessJson, indented } from './terminal.ts';
import { hyphenated } from './values.ts';

const JSON_HELP = 'print one JSON value';

function optionFrom(name: string, { help, value, required, many }: OptionSpec): Option {
  const flag = `--${hyphenated(name)}`;
  const option = new Option(value ? `${flag} <${value}>` : flag, help).makeOptionMandatory(Boolean(required));
  if (many) return option.argParser((next, earlier?: string[]) => [...(earlier ?? []), next]);
  // The last of two values overrides the first, which for someone's words would drop them in silence.
  function single(next: string, earlier?: string): string {
    if (earlier === undefined || earlier === next) return next;
    throw new InvalidArgumentError(`It was already given as '${earlier}', and takes only one value.`);
  }
  return value === 'TEXT' || value === 'QUERY' ? option.argParser(single) : option;
}

function examplesHelp(examples: string[]): string {
  return `\n${examples.length > 1 ? 'Examples' : 'Example'}:\n${indented(examples.join('\n'), '  ')}`;
}

async function write(output: Printed): Promise<void> {
  if (typeof output === 'string') return void process.stdout.write(`${harmless(output)}\n`);
  const { countGarbage } = await import('../shared/garbage.ts');
  for await (const piece of output) {
    if (!process.stdout.write(harmless(piece))) await once(process.stdout, 'drain');
    countGarbage(piece.length);
  }
  process.stdout.write('\n');
}

/** The service names an input as its procedure does, such as `add.0`, where its user typed `--add`. */
function withTypedName(error: unknown, { options = {} }: Command): unknown {
  if (!(error instanceof IntrayError)) return error;
  const { field, problem } = error.details;
  const [, name] = /^([a-z]+)(?:\.\d+)?$/i.exec(field ?? '') ?? [];
  if (!name || !problem) return error;
  return new IntrayError(
    error.code,
    `${name in options ? '--' : ''}${hyphenated(name)}: ${problem}`,
    error.details,
  );
}

async function execute(command: Command, parser: Parser, isJson: () => boolean): Promise<void> {
  const home = dataFolder();
  const client = createClient(home);
  const given = parser.opts();
  const options = Object.entries(command.options ?? {}).map(([name, { value, many }]): [string, unknown] => [
    name,
    given[name] ?? (many ? [] : value ? undefined : false),
  ]);
  const result = await command.run({
    args: parser.processedArgs,
    options: Object.fromEntries(options),
    ...client,
    home,
  } as Invocation<string[], Record<string, OptionSpec>>);
  if (result === undefined) return;
  if (isJson()) await write(command.printJson?.(result, client.call) ?? JSON.stringify(result));
  else await write(command.print(result, client.call));
  if (command.failed?.(result)) process.exitCode = 1;
}

function buildParser(onJson: () => void, isJson: () => boolean): Parser {
  const root = new Parser('intray')
    .description('A desktop inbox for your A2A address.')
    .version(version)
    .enablePositionalOptions()
    .configureHelp({
      subcommandTerm: (child) => `${child.name()} ${child.usage().replace('[options]', '').trim()}`,
    })
    .exitOverride()
    .configureOutput({ outputError() {} })
    .option('--json', JSON_HELP)
    .on('option:json', onJson)
    .addHelpText('after', examplesHelp(['intray keys create bo', 'intray list', 'intray reply --help']));
  const add = (parent: Parser, name: string): Parser =>
    parent.command(name).option('--json', JSON_HELP).on('option:json', onJson);

  for (const [heading, commands] of Object.entries(SECTIONS)) {
    root.commandsGroup(`${heading}:`);
    for (const command of commands) {
      const words = command.name.split(' ');
      let parser = root;
      for (const [index, word] of words.entries()) {
        const known = parser.commands.find((child) => child.name() === word);
        const below = `${words.slice(0, index + 1).join(' ')} `;
        const family = commands.filter(({ name }) => name.startsWith(below));
        parser = known ?? add(parser, word);
        if (known || family.length === 0) continue;
        const next = new Set(family.map(({ name }) => name.split(' ')[index + 1]));
        parser.summary([...next].join(', ')).addHelpText('after', examplesHelp(command.examples));
      }
      const own = parser;
      own.description(command.summary).allowUnknownOption(Boolean(command.takesAnyText));
      for (const argument of command.args ?? []) own.argument(argument);
      for (const [name, spec] of Object.entries(command.options ?? {})) own.addOption(optionFrom(name, spec));
      own.addHelpText(
        'after',
        (command.notes ? `\n${command.notes}\n` : '') + examplesHelp(command.examples),
      );
      own.exitOverride((error) => {
        error.message += `\nExample: ${command.examples[0]}`;
        throw error;
      });
      own.action(() =>
        execute(command, own, isJson).catch((error: unknown) =>
          Promise.reject(withTypedName(error, command)),
        ),
      );
    }
  }
  return root.commandsGroup('Help:').helpCommand('help [command]', "Show a command's options and an example");
}

function toIntrayError(error: unknown): IntrayError {
  if (error instanceof IntrayError) return error;
  if (!(error instanceof CommanderError)) return new IntrayError('internal', messageOf(error));
  // The help has just been printed.
  if (error.code === 'commander.help')
    return new IntrayError('invalid_request', 'Name one of these commands.');
  return new IntrayError(
    'invalid_request',
    `${error.message.replace(/^error: /, '')}\nAdd --help for the usage.`,
  );
}

export async function runProgram(words: string[]): Promise<void> {
  let isJson = false;
  const parser = buildParser(
    () => (isJson = true),
    () => isJson,
  );
  try {
    await parser.parseAsync(words, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const failure = toIntrayError(error);
    process.stderr.write(`${harmless(failure.message)}\n`);
    // A usage error can stop the parser before it has read `--json`.
    if (isJson || (error instanceof CommanderError && words.includes('--json')))
      process.stdout.write(`${harmlessJson({ error: failure })}\n`);
    process.exitCode = 1;
  }
}
