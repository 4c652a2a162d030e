// What differs when the page runs in a paired browser. In the app's own window there is no device, and all is allowed.
import type { ReactNode } from 'react';
import type { ProcedureName } from '../../contract/api.ts';
import type { FileAddress } from '../../contract/desktop.ts';
import type { FileRef } from '../../a2a/model/files.ts';
import type { CommandId } from './commands.ts';

export interface UploadOptions {
  signal?: AbortSignal;
  onProgress?: (sentBytes: number) => void;
}

/** What a browser's bridge has besides the window's. */
export interface DeviceBridge {
  may(name: ProcedureName): boolean;
  mayRun(id: CommandId): boolean;
  isOutOfReach(): boolean;
  /** Says when the inbox is out of reach. It stands above every view, and in a dialog, which covers that. */
  notice: ReactNode;
  upload(file: File, options: UploadOptions): Promise<FileRef>;
  /** A file's bytes, under a type that no browser takes for a document. */
  picture(address: FileAddress, signal: AbortSignal): Promise<Blob>;
}

export const isDevice = (): boolean => window.intray.device !== undefined;

export const may = (name: ProcedureName): boolean => window.intray.device?.may(name) ?? true;

export const mayRun = (id: CommandId): boolean => window.intray.device?.mayRun(id) ?? true;

/** Ends a sentence about something that only the app can do. */
export const whereIfDevice = (): string => (isDevice() ? ', on the computer that has your inbox' : '');
