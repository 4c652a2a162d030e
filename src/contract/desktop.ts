import { z } from 'zod';
import type { Input, Output, ProcedureName } from './api.ts';
import type { OwnerEvent } from './events.ts';
import { byId, nothing, procedure } from './procedure.ts';
import type { ErrorJson } from '../shared/errors.ts';

/** What only the main process can do. A path result is null when the owner dismissed the dialog. */
export const desktopProcedures = {
  /** Saves a task's file under a safe name, where the owner chooses. */
  'desktop.saveFile': procedure('owner', byId.extend({ file: z.int() })).returns<string | null>(),
  'desktop.saveText': procedure('owner', z.object({ name: z.string(), text: z.string() })).returns<
    string | null
  >(),
  'desktop.choosePath': procedure(
    'owner',
    z.object({ purpose: z.enum(['backup', 'restore', 'export']) }),
  ).returns<string | null>(),
  /** http, https and mailto only. The window shows the real host first. */
  'desktop.openLink': procedure('owner', z.object({ url: z.string() })).returns(),
  'desktop.copy': procedure('owner', z.object({ text: z.string() })).returns(),
  'desktop.info': procedure('owner', nothing).returns<{ startsAtLogin: boolean; canInstallCli: boolean }>(),
  'desktop.startAtLogin': procedure('owner', z.object({ on: z.boolean() })).returns(),
  'desktop.installCli': procedure('owner', nothing).returns<{ path: string; advice: string | null }>(),
  /** Restarts the service on the restored inbox and reloads the window. Without `replace`, an inbox in use is a `conflict`. */
  'desktop.restore': procedure(
    'owner',
    z.object({ path: z.string(), passphrase: z.string(), replace: z.boolean().default(false) }),
  ).returns(),
  /** The window's table of commands, for the native menus. `keys` is an Electron accelerator, shown and not bound. */
  'desktop.setMenu': procedure(
    'owner',
    z.object({
      commands: z.array(
        z.object({
          id: z.string(),
          label: z.string(),
          menu: z.enum(['file', 'view', 'task', 'reply', 'go', 'help']),
          keys: z.string().optional(),
        }),
      ),
    }),
  ).returns(),
};

type DesktopProcedures = typeof desktopProcedures;
export type DesktopName = keyof DesktopProcedures;
export type BridgeName = ProcedureName | DesktopName;

export type BridgeInput<Name extends BridgeName> = Name extends DesktopName
  ? z.input<DesktopProcedures[Name]['input']>
  : Name extends ProcedureName
    ? Input<Name>
    : never;
export type BridgeOutput<Name extends BridgeName> = Name extends DesktopName
  ? Required<DesktopProcedures[Name]>['output']
  : Name extends ProcedureName
    ? Output<Name>
    : never;

/**
 * An error loses its fields on the way through IPC, so it travels as a value. A result travels as JSON,
 * since the context bridge copies an object field by field, which takes seconds for a large data part.
 */
export type BridgeResult = { json: string } | { error: ErrorJson };

export type WindowEvent = OwnerEvent | { type: 'command'; id: string } | { type: 'open-task'; id: string };

/** `window.intray`: all that the renderer can reach. */
export interface Bridge {
  platform: string;
  call<Name extends BridgeName>(name: Name, input: BridgeInput<Name>): Promise<BridgeResult>;
  /** Returns the function that stops listening. */
  listen(listener: (event: WindowEvent) => void): () => void;
}
