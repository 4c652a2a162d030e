import { join } from 'node:path';
import { app, BrowserWindow, nativeTheme } from 'electron';
import { CHANNELS } from '../contract/desktop-channels.ts';
import type { WindowEvent } from '../contract/desktop.ts';
import { appFile } from './paths.ts';
import { readPlacement, writePlacement } from './placement.ts';
import { PAGE_URL } from './page-protocol.ts';
import { WEB_PREFERENCES } from './security.ts';

export interface InboxWindow {
  /** Undefined while the window is unloaded. */
  readonly native: BrowserWindow | undefined;
  /** Resolves once the first page has loaded, or has failed to. */
  loaded: Promise<void>;
  show(): BrowserWindow;
  send(event: WindowEvent): void;
  /** Shows the window, and gives it the event once its page can act on it. */
  showAndSend(event: WindowEvent): void;
  markReady(): void;
  /** Destroys a window that is still closed. The next page is given `state`. */
  unload(state: string): void;
}

const CRASH_LOOP_MS = 5000;
/** How long a closed window stays in memory. */
const UNLOAD_AFTER_MS = 15_000;

/** What shows before the page is drawn, and at its edge during a resize. */
const canvasColour = (): string => (nativeTheme.shouldUseDarkColors ? '#111215' : '#f5f5f7');

function reloadAfterCrash(native: BrowserWindow): void {
  let crashedAt = -Infinity;
  native.webContents.on('render-process-gone', (_, { reason }) => {
    // A page that keeps crashing waits until the owner opens the window again.
    const isLooping = performance.now() - crashedAt < CRASH_LOOP_MS;
    crashedAt = performance.now();
    // Reloading from inside this event crashes the main process, and the service with it.
    if (reason !== 'clean-exit' && !isLooping) setImmediate(() => native.isDestroyed() || native.reload());
  });
}

/**
 * The one window. It starts hidden, and closing it only hides it, so that the address keeps working.
 * A page that stays hidden is asked to unload, which frees its process.
 */
export function createWindow(): InboxWindow {
  const placementFile = join(app.getPath('userData'), 'placement.json');
  let native: BrowserWindow | undefined;
  let [maximized, isReady, isQuitting] = [false, false, false];
  let pageState = '';
  let awaitingPage: WindowEvent | undefined;
  let unloadTimer: NodeJS.Timeout | undefined;

  function send(event: WindowEvent): void {
    native?.webContents.send(CHANNELS.event, event);
  }

  function askToUnloadLater(): void {
    clearInterval(unloadTimer);
    unloadTimer = setInterval(() => send({ type: 'unload' }), UNLOAD_AFTER_MS);
  }

  function build(): BrowserWindow {
    const placement = readPlacement(placementFile);
    ({ maximized } = placement);
    const made = new BrowserWindow({
      ...placement.bounds,
      minWidth: 640,
      minHeight: 480,
      show: false,
      title: 'Intray',
      ...(process.platform !== 'darwin' && { icon: appFile('resources/window.png') }),
      backgroundColor: canvasColour(),
      webPreferences: { ...WEB_PREFERENCES, preload: appFile('out/preload/index.cjs') },
    });
    made.on('maximize', () => (maximized = true));
    made.on('unmaximize', () => (maximized = false));
    made.on('show', () => clearInterval(unloadTimer));
    made.on('close', (event) => {
      if (isQuitting) return;
      event.preventDefault();
      // On macOS a hidden full-screen window leaves its space black.
      if (made.isFullScreen()) made.once('leave-full-screen', () => made.hide()).setFullScreen(false);
      else made.hide();
      writePlacement(placementFile, made, maximized);
      askToUnloadLater();
    });
    made.on('closed', () => {
      clearInterval(unloadTimer);
      if (native === made) [native, isReady] = [undefined, false];
    });
    made.webContents.on('did-navigate', () => (isReady = false));
    reloadAfterCrash(made);
    return made;
  }

  function load(into: BrowserWindow): Promise<void> {
    const fragment = pageState && `#${encodeURIComponent(pageState)}`;
    return into.loadURL(PAGE_URL + fragment).catch((error: unknown) => console.error(error));
  }

  function show(): BrowserWindow {
    if (!native) void load((native = build()));
    if (native.webContents.isCrashed()) native.reload();
    if (native.isMinimized()) native.restore();
    if (maximized) native.maximize();
    native.show();
    return native;
  }

  // Without a listener, Electron quits when its last window is destroyed.
  app.on('window-all-closed', () => {});
  app.once('before-quit', () => {
    isQuitting = true;
    if (native) writePlacement(placementFile, native, maximized);
  });
  nativeTheme.on('updated', () => native?.setBackgroundColor(canvasColour()));
  native = build();
  askToUnloadLater();

  return {
    get native() {
      return native;
    },
    loaded: load(native),
    show,
    send,
    showAndSend(event) {
      show();
      if (isReady) send(event);
      else awaitingPage = event;
    },
    markReady() {
      if (awaitingPage) send(awaitingPage);
      [isReady, awaitingPage] = [true, undefined];
    },
    unload(state) {
      if (!native || native.isVisible() || native.isMinimized()) return;
      const closed = native;
      [native, isReady, pageState] = [undefined, false, state];
      closed.destroy();
    },
  };
}
