import { type Actor, type DeviceActor, type ProcedureName, procedures } from '../contract/api.ts';
import { parseInput } from '../shared/parse-input.ts';
import { IntrayError } from '../shared/errors.ts';
import type { TaskCore } from './tasks/task-core.ts';
import type { HandlerContext, Handlers } from './core/handlers.ts';
import { explainStorageFault } from './core/storage-faults.ts';
import { createRunOnce } from './devices/repeats.ts';
import { onOwnScreen, ownerOn, requireDeviceRight } from './devices/rights.ts';
import type { CheckLease } from './local-agents/leases.ts';
import { noSuchTask, taskById } from './tasks/rows.ts';
import { requireRight } from './tasks/rights.ts';
import type { Content } from '../contract/tasks.ts';
import { sessionOf } from './core/actors.ts';
import { requireAddedBy } from './files/uses.ts';

export type Dispatch = (
  actor: Actor | DeviceActor,
  name: string,
  input: unknown,
  signal?: AbortSignal,
) => Promise<unknown>;

/** These free the disk or shut a caller out, so they must work when it is full. */
const USE_RESERVE = new Set<string>([
  'tasks.delete',
  'agents.delete',
  'keys.revoke',
  'keys.rotate',
  'contacts.set',
  'devices.revoke',
  'settings.set',
] satisfies ProcedureName[]);

/** The only entry to the owner API: the window, the CLI, MCP and devices all have their input and rights checked here. */
export function createDispatch(core: TaskCore, handlers: Handlers, checkLease: CheckLease): Dispatch {
  const { store, log, reserve } = core;
  const runOnce = createRunOnce(core);

  return async (client, name, rawInput, signal) => {
    const actor = client.kind === 'device' ? ownerOn(store, client) : client;
    if (!Object.hasOwn(procedures, name))
      throw new IntrayError(
        'method_not_found',
        `This Intray has no procedure "${name}". Are the app and the command the same version?`,
      );
    const { access, input: schema } = procedures[name as ProcedureName];
    if (actor.kind === 'agent' && access === 'owner')
      throw new IntrayError('forbidden', `Only the owner may call ${name}.`);
    if (client.kind === 'device') requireDeviceRight(name as ProcedureName);
    let input = parseInput(schema, rawInput ?? {});
    if (client.kind === 'device') {
      requireDeviceRight(name as ProcedureName, input);
      input = onOwnScreen(client, input);
    }

    const needsTaskCheck = actor.kind === 'agent' && access !== 'owner' && access !== 'scoped';
    function authorize(taskId: string): void {
      if (!needsTaskCheck) return;
      const task = taskById(store, taskId);
      if (!task) throw noSuchTask(taskId);
      requireRight(store, task, access);
      if (access !== 'read') checkLease(actor, task);
    }

    try {
      if (needsTaskCheck) authorize((input as { id: string }).id.toLowerCase());
      if (actor.kind === 'agent')
        requireAddedBy(store, sessionOf(actor), (input as Partial<Content>).files ?? []);
      if (USE_RESERVE.has(name)) reserve.makeRoom();
      const handler = handlers[name as ProcedureName] as (input: unknown, context: HandlerContext) => unknown;
      const run = (): unknown => handler(input, { actor, signal, authorize });
      return await (client.kind === 'device' ? runOnce(client, name, run) : run());
    } catch (thrown) {
      const error = explainStorageFault(thrown);
      if (error instanceof IntrayError) throw error;
      log.error({ err: error, procedure: name }, 'an owner API call failed');
      const cause = actor.kind === 'owner' && error instanceof Error ? `: ${error.message}` : '.';
      throw new IntrayError('internal', `Intray could not finish ${name}${cause}`);
    }
  };
}
