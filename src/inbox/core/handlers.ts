// The shape of the functions that carry out the owner API's procedures.
import type { Actor, Output, ParsedInput, ProcedureName } from '../../contract/api.ts';

export interface HandlerContext {
  actor: Actor;
  /** Aborts when the client that made the call disconnects. */
  signal: AbortSignal | undefined;
  /** Throws unless the actor may use this procedure on the task. Dispatch checks the input's `id`; a write checks again. */
  authorize: (taskId: string) => void;
}

/** The handlers of the procedures whose names fit `Names`. */
export type Handlers<Names extends string = string> = {
  [Name in Extract<ProcedureName, Names>]: (
    input: ParsedInput<Name>,
    context: HandlerContext,
  ) => Output<Name> | Promise<Output<Name>>;
};
