import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { _electron, type ElectronApplication, type Page } from 'playwright-core';
import { chromiumFlags } from '../../scripts/runtime.mjs';
import type { BridgeInput, BridgeName, BridgeOutput, Bridge } from '../../src/contract/desktop.ts';
import { IntrayError } from '../../src/shared/errors.ts';

export const ROOT = resolve(import.meta.dirname, '../..');

export function electronPath(): string {
  return createRequire(import.meta.url)('electron');
}

/** Chromium resolves no name, so nothing in a test can leave this machine through it. */
export const TEST_FLAGS = [...chromiumFlags(), '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

export interface Desk {
  /** A user's home folder, new and empty. */
  folder: string;
  /** For a program on this desk: its own display, home folder and inbox. */
  env: Record<string, string>;
  close(): void;
}

/** On Linux each desk has its own Xvfb, so that tests running side by side never take each other's focus. */
export async function openDesk(): Promise<Desk> {
  const folder = mkdtempSync(join(tmpdir(), 'intray-desk-'));
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(INTRAY_|XDG_|WAYLAND_|DBUS_|NODE_|ELECTRON_RUN_AS_NODE)/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), INTRAY_HOME: join(folder, 'inbox') };
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  if (process.platform !== 'linux') return { folder, env, close: remove };

  const xvfb = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '2880x1800x24', '-nolisten', 'tcp'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  await once(xvfb, 'spawn');
  const [display] = await once(xvfb.stdout, 'data');
  return {
    folder,
    env: {
      ...env,
      HOME: folder,
      DISPLAY: `:${String(display).trim()}`,
      DBUS_SESSION_BUS_ADDRESS: 'disabled:',
    },
    close() {
      xvfb.kill();
      remove();
    },
  };
}

export interface LaunchOptions {
  /** The data folder. By default a new one, deleted on closing. */
  home?: string;
  /** The built checkout to run. By default this one. */
  root?: string;
  env?: Record<string, string>;
  args?: string[];
  /** A desk to share with other programs. The caller closes it. */
  desk?: Desk;
}

export interface RunningApp extends AsyncDisposable {
  app: ElectronApplication;
  page: Page;
  home: string;
  desk: Desk;
  /** Calls through the window's bridge, as the owner. Rejects with the `Refusal`. */
  call<Name extends BridgeName>(name: Name, input: BridgeInput<Name>): Promise<BridgeOutput<Name>>;
  /** Sets the size of the page itself. */
  resize(width: number, height: number): Promise<void>;
  /** Makes the native save and open dialogs answer with this path; null dismisses them. */
  answerFileDialogs(path: string | null): Promise<void>;
  /** Quits as the owner would. Safe to call after the process was killed. */
  close(): Promise<void>;
}

/** Starts the built app in real Electron, and resolves once its page has loaded. */
export async function launchApp(options: LaunchOptions = {}): Promise<RunningApp> {
  const desk = options.desk ?? (await openDesk());
  const home = options.home ?? join(desk.folder, 'inbox');
  const app = await _electron.launch({
    executablePath: electronPath(),
    args: [...TEST_FLAGS, options.root ?? ROOT, ...(options.args ?? [])],
    env: { ...desk.env, INTRAY_HOME: home, ...options.env },
    // Leaves the colour scheme to the app's own theme setting.
    colorScheme: null,
    timeout: 60_000,
  });
  const page = await app.firstWindow({ timeout: 60_000 });
  await page.waitForURL('intray://app/');

  async function close() {
    await app.close();
    if (!options.desk) desk.close();
  }

  return {
    app,
    page,
    home,
    desk,
    async call(name, input) {
      const result: any = await page.evaluate(
        (call: any) => (window as unknown as { intray: Bridge }).intray.call(call.name, call.input),
        { name, input } as any,
      );
      if ('error' in result) throw IntrayError.fromJSON(result.error);
      return JSON.parse(result.json);
    },
    async resize(width, height) {
      await app.evaluate(
        ({ BrowserWindow }, size) =>
          BrowserWindow.getAllWindows()[0]?.setContentSize(size.width, size.height),
        { width, height },
      );
    },
    async answerFileDialogs(path) {
      await app.evaluate(({ dialog }, chosen) => {
        dialog.showSaveDialog = async () => ({ canceled: !chosen, filePath: chosen ?? '' });
        dialog.showOpenDialog = async () => ({ canceled: !chosen, filePaths: chosen ? [chosen] : [] });
      }, path);
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
