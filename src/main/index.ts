// The Electron app's entry: it opens the window and starts the service, or with `--cli` runs the command.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { enableCompileCache } from 'node:module';
import { join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { app, dialog, Menu } from 'electron';
import { dataFolder } from '../shared/data-folder.ts';
import { messageOf } from '../shared/errors.ts';
import { openBridge } from './bridge.ts';
import { CLI_FLAG, ownCli } from './cli-command.ts';
import { wasStartedAtLogin } from './login.ts';
import { registerScheme, servePage } from './page-protocol.ts';
import { appFile } from './paths.ts';
import { hardenApp, hardenSession } from './security.ts';
import { blockDictionaryDownloads } from './spelling.ts';
import { createWindow } from './window.ts';

async function exitWithError(error: unknown): Promise<void> {
  console.error(messageOf(error));
  // On Linux, no dialog shows before the app is ready.
  await app.whenReady();
  dialog.showErrorBox('Intray could not start', messageOf(error));
  app.exit(1);
}

async function openApp(): Promise<void> {
  // The profile is inside the data folder, so that the single-instance lock is one for each inbox.
  const profile = join(dataFolder(), 'window');
  mkdirSync(profile, { recursive: true, mode: 0o700 });
  app.setPath('userData', profile);
  if (!app.requestSingleInstanceLock()) {
    console.log('Intray is already running; its window has been brought forward.');
    app.quit();
    return;
  }
  enableCompileCache(join(profile, 'compile-cache'));
  if (process.platform === 'win32') app.setAppUserModelId('org.intray.app');
  // In a virtual machine or a remote session, Chromium may look for a GPU that is not there and draw nothing.
  if (process.platform === 'linux' && !existsSync('/dev/dri')) app.commandLine.appendSwitch('disable-gpu');
  Menu.setApplicationMenu(null);
  registerScheme();
  hardenApp();
  app.on('session-created', blockDictionaryDownloads);

  await app.whenReady();
  // Chromium's own handler works once, and one Ctrl-C arrives several times through npm.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => app.quit());
  hardenSession();
  servePage(appFile('out/renderer'));
  const window = createWindow();
  app.on('second-instance', window.show);
  // Loading and starting the service both block this thread, which also serves the page. So its code loads while Chromium
  // starts the page's process, and the service starts while the page draws its frame.
  const desktop = Promise.all([import('./desktop.ts'), window.loaded]).then(([{ startDesktop }]) =>
    startDesktop(window),
  );
  openBridge({
    call: async (name, input) => (await desktop).call(name, input),
    networkChanged: async () => (await desktop).wake(),
  });
  const { addTrayAndMenu } = await desktop;
  // The page's first calls are answered meanwhile, so that it draws its list while this thread does the rest.
  await yieldToEventLoop();
  await addTrayAndMenu();
  if (!wasStartedAtLogin()) window.show();
  app.on('activate', window.show);
}

function runCli(args: string[]): void {
  const cli = ownCli();
  const env = { ...process.env, ...cli.env };
  process.exit(spawnSync(cli.command, [...cli.args, ...args], { env, stdio: 'inherit' }).status ?? 1);
}

if (process.argv.includes(CLI_FLAG)) runCli(process.argv.slice(process.argv.indexOf(CLI_FLAG) + 1));
else openApp().catch(exitWithError);
