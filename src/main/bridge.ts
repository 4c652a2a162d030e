// oxlint-disable-next-line no-restricted-imports -- this is the wrapper that the rule points to
import { ipcMain } from 'electron';
import { CHANNELS } from '../contract/desktop-channels.ts';
import { readJson } from '../shared/json.ts';
import type { BridgeResult } from '../contract/desktop.ts';
import { messageOf, IntrayError } from '../shared/errors.ts';
import { isFromPage } from './security.ts';

interface BridgeHandlers {
  call(name: string, input: unknown): Promise<unknown>;
  networkChanged(): Promise<void>;
}

function handle(channel: string, run: (...args: unknown[]) => unknown): void {
  ipcMain.handle(channel, async (event, ...args: unknown[]): Promise<BridgeResult> => {
    try {
      if (!isFromPage(event)) throw new IntrayError('forbidden', "Only Intray's own window may call this.");
      return { json: JSON.stringify((await run(...args)) ?? null) };
    } catch (error) {
      const failure = error instanceof IntrayError ? error : new IntrayError('internal', messageOf(error));
      return { error: failure.toJSON() };
    }
  });
}

/** The main process's end of `window.intray`. */
export function openBridge(handlers: BridgeHandlers): void {
  handle(CHANNELS.call, (name, input) =>
    handlers.call(String(name), typeof input === 'string' ? readJson(input) : input),
  );
  handle(CHANNELS.networkChanged, handlers.networkChanged);
}
