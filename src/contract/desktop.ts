import { z } from 'zod';
import type { Input, Output, ProcedureName } from './api.ts';
import type { OwnerEvent } from './events.ts';
import { byId, nothing, procedure } from './procedure.ts';
import type { ErrorJson } from '../shared/errors.ts';
import type { FileRef } from '../a2a/model/files.ts';

/** A file of a task's messages, or of its draft. */
export const fileAddress = z.union([
  byId.extend({ file: z.int() }),
  byId.extend({ version: z.int(), index: z.int() }),
]);
export type FileAddress = z.infer<typeof fileAddress>;

/** What only the main process can do. A path result is null when the owner dismissed the dialog. */
export const desktopProcedures = {
  /** Saves a task's file under a safe name, where the owner chooses. It reports `saving` events, and gives null if canceled. */
  'desktop.saveFile': procedure('owner', byId.extend({ file: z.int() })).returns<string | null>(),
  'desktop.cancelSave': procedure('owner', z.object({ file: z.int() })).returns(),
  /** The next piece of a file to attach. The page chooses the id, and the last piece returns the file. */
  'desktop.upload': procedure(
    'owner',
    z.object({ upload: z.string(), bytes: z.instanceof(Uint8Array), isLast: z.boolean() }),
  ).returns<FileRef | null>(),
  'desktop.cancelUpload': procedure('owner', z.object({ upload: z.string() })).returns(),
  /** The first bytes of a file, as text. */
  'desktop.startOfFile': procedure(
    'owner',
    z.object({ address: fileAddress, bytes: z.int().min(0) }),
  ).returns<string>(),
  /** Saves a task's thread as Markdown, where the owner chooses. */
  'desktop.saveThread': procedure('owner', byId.extend({ name: z.string() })).returns<string | null>(),
  'desktop.choosePath': procedure(
    'owner',
    z.object({ purpose: z.enum(['backup', 'restore', 'export']) }),
  ).returns<string | null>(),
  /** http, https and mailto only. The window shows the real host first. */
  'desktop.openLink': procedure('owner', z.object({ url: z.string() })).returns(),
  /** Shows an agent's folder of notes in the file manager. */
  'desktop.openNotes': procedure('owner', z.object({ agent: z.string() })).returns(),
  'desktop.copy': procedure('owner', z.object({ text: z.string() })).returns(),
  'desktop.info': procedure('owner', nothing).returns<{ startsAtLogin: boolean; canInstallCli: boolean }>(),
  'desktop.startAtLogin': procedure('owner', z.object({ on: z.boolean() })).returns(),
  'desktop.installCli': procedure('owner', nothing).returns<{ path: string; advice: string | null }>(),
  /** Restarts the service on the restored inbox and reloads the window. Without `replace`, an inbox in use is a `conflict`. */
  'desktop.restore': procedure(
    'owner',
    z.object({ path: z.string(), passphrase: z.string(), replace: z.boolean().default(false) }),
  ).returns(),
  /** The page can now act on `command` and `open-task` events. */
  'desktop.ready': procedure('owner', nothing).returns(),
  /** Agrees to an `unload` event. The next page finds `state` in its URL's fragment. */
  'desktop.unload': procedure('owner', z.object({ state: z.string() })).returns(),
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

export type WindowEvent =
  | OwnerEvent
  | { type: 'command'; id: string }
  | { type: 'open-task'; id: string }
  /** The window has been closed for a while. */
  | { type: 'unload' }
  /** How many bytes of a file have been saved. It is null once the save is over. */
  | { type: 'saving'; file: number; done: number | null };

/** `window.intray`: all that the renderer can reach. */
export interface Bridge {
  platform: string;
  /** The input may be given as JSON, in which numbers keep their digits. */
  call<Name extends BridgeName>(name: Name, input: BridgeInput<Name> | string): Promise<BridgeResult>;
  /** Returns the function that stops listening. */
  listen(listener: (event: WindowEvent) => void): () => void;
}
