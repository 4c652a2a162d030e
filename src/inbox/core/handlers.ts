// The shape of the functions that carry out the owner API's procedures.
import type { Actor, Output, ParsedInput, ProcedureName } from '../../contract/api.ts';

export interface HandlerContext {
  actor: Actor;
  /** Fires when whoever made the call has gone. */
  signal: AbortSignal | undefined;
  /** Checks the procedure's right on a task. It has been called for the input's `id`; call it again inside a write. */
  authorize: (taskId: string) => void;
}

/** The handlers of the procedures whose names fit `Names`. */
export type Handlers<Names extends string = string> = {
  [Name in Extract<ProcedureName, Names>]: (
    input: ParsedInput<Name>,
    context: HandlerContext,
  ) => Output<Name> | Promise<Output<Name>>;
};
