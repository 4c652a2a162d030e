// The shape of one entry in the command table.
import type { CallApi } from '../contract/api.ts';
import type { Transfers } from './client.ts';

export interface OptionSpec {
  help: string;
  /** The value's name in the help. Without one, the option is a switch. */
  value?: string;
  required?: true;
  /** The option may be given more than once. */
  many?: true;
}

type OptionValue<Spec> = Spec extends { many: true }
  ? string[]
  : Spec extends { required: true }
    ? string
    : Spec extends { value: string }
      ? string | undefined
      : boolean;

type ArgumentValue<Spec> = Spec extends `${string}...${string}`
  ? string[]
  : Spec extends `<${string}>`
    ? string
    : string | undefined;

export interface Invocation<Args, Options> extends Transfers {
  args: { [Index in keyof Args]: ArgumentValue<Args[Index]> };
  options: { [Name in keyof Options]: OptionValue<Options[Name]> };
  /** Calls the running service with the owner's rights. */
  call: CallApi;
  home: string;
}

/** Long output comes in pieces, each of which is written before the next is read. */
export type Printed = string | AsyncIterable<string>;

/**
 * Every file in `commands/` is loaded for every call, so import anything heavy (zod too) inside `run`.
 * The process lives on after `run` for as long as something, such as a server, keeps it busy.
 */
export interface Command<Args = readonly string[], Options = Record<string, OptionSpec>, Result = unknown> {
  /** The words after `intray`, such as `keys create`. */
  name: string;
  summary: string;
  /** Each as `<required>`, `[optional]` or `<several...>`. */
  args?: Args;
  /** The key `addKey` becomes the flag `--add-key`. */
  options?: Options;
  /** An argument may start with a hyphen. */
  takesAnyText?: true;
  /** More help, under the options. */
  notes?: string;
  examples: [string, ...string[]];
  /** The result is what `--json` prints. With `undefined`, nothing is printed either way. */
  run(invocation: Invocation<Args, Options>): Promise<Result>;
  /** Formats the result for a person. Control characters are escaped afterwards. */
  print(result: Result, call: CallApi): Printed;
  /** Takes the place of `JSON.stringify` for a result that may be too large to hold at once. */
  printJson?(result: Result, call: CallApi): Printed;
  /** Makes the exit code 1 although there is a result. */
  failed?(result: Result): boolean;
}

export function command<
  const Args extends readonly string[],
  const Options extends Record<string, OptionSpec>,
  Result,
>(spec: Command<Args, Options, Result>): Command {
  return spec as unknown as Command;
}
