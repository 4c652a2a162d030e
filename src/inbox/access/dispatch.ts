import {
  type Actor,
  type Output,
  type ParsedInput,
  type ProcedureName,
  procedures,
} from '../../contract/api.ts';
import { parseInput } from '../../shared/parse-input.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Core } from '../core.ts';
import { explainStorageFault } from '../core/store.ts';
import { noSuchTask, taskById, type TaskRow } from '../tasks/rows.ts';
import { requireRight } from './rights.ts';

export interface HandlerContext {
  actor: Actor;
  /** Fires when whoever made the call has gone. */
  signal: AbortSignal | undefined;
  /** Checks the procedure's right on a task. It has been called for the input's `id`; call it again inside a write. */
  authorize: (task: TaskRow) => void;
}

/** The handlers of the procedures whose names fit `Names`. */
export type Handlers<Names extends string = string> = {
  [Name in Extract<ProcedureName, Names>]: (
    input: ParsedInput<Name>,
    context: HandlerContext,
  ) => Output<Name> | Promise<Output<Name>>;
};

export type Dispatch = (actor: Actor, name: string, input: unknown, signal?: AbortSignal) => Promise<unknown>;

/** Throws if another local agent holds a lease on the task. */
export type CheckLease = (actor: Actor, task: TaskRow) => void;

/** The one door of the owner API: the window, the CLI and MCP all have their input and rights checked here. */
export function createDispatch({ store, log }: Core, handlers: Handlers, checkLease: CheckLease): Dispatch {
  return async (actor, name, rawInput, signal) => {
    if (!Object.hasOwn(procedures, name))
      throw new IntrayError(
        'method_not_found',
        `This Intray has no procedure "${name}". Are the app and the command the same version?`,
      );
    const { access, input: schema } = procedures[name as ProcedureName];
    if (actor.kind === 'agent' && access === 'owner')
      throw new IntrayError('forbidden', `Only the owner may call ${name}.`);
    const input = parseInput(schema, rawInput ?? {});

    const isChecked = actor.kind === 'agent' && access !== 'owner' && access !== 'scoped';
    function authorize(task: TaskRow): void {
      if (!isChecked) return;
      requireRight(store, task, access);
      if (access !== 'read') checkLease(actor, task);
    }

    try {
      if (isChecked) {
        const { id } = input as { id: string };
        const task = taskById(store, id.toLowerCase());
        if (!task) throw noSuchTask(id.toLowerCase());
        authorize(task);
      }
      const handler = handlers[name as ProcedureName] as (input: unknown, context: HandlerContext) => unknown;
      return await handler(input, { actor, signal, authorize });
    } catch (thrown) {
      const error = explainStorageFault(thrown);
      if (error instanceof IntrayError) throw error;
      log.error({ err: error, procedure: name }, 'an owner API call failed');
      const cause = actor.kind === 'owner' && error instanceof Error ? `: ${error.message}` : '.';
      throw new IntrayError('internal', `Intray could not finish ${name}${cause}`);
    }
  };
}
