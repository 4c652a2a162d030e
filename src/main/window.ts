import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { app, BrowserWindow, nativeTheme, type Rectangle, screen } from 'electron';
import { CHANNELS } from '../contract/desktop-channels.ts';
import type { WindowEvent } from '../contract/desktop.ts';
import { appFile } from './paths.ts';
import { PAGE_URL, WEB_PREFERENCES } from './security.ts';

export interface InboxWindow {
  native: BrowserWindow;
  /** Resolves once the page has loaded, or has failed to. */
  loaded: Promise<void>;
  show(): void;
  send(event: WindowEvent): void;
}

interface Placement {
  bounds: Partial<Rectangle>;
  maximized: boolean;
}

const CRASH_LOOP_MS = 5000;
const FIRST_PLACEMENT: Placement = { bounds: { width: 1280, height: 820 }, maximized: false };

function readPlacement(file: string): Placement {
  try {
    const { bounds, maximized } = JSON.parse(readFileSync(file, 'utf8')) as Placement & { bounds: Rectangle };
    // The monitor that it was on may be gone.
    const area = screen.getDisplayMatching(bounds).workArea;
    const width = Math.min(bounds.width, area.width);
    const height = Math.min(bounds.height, area.height);
    const x = Math.max(area.x, Math.min(bounds.x, area.x + area.width - width));
    const y = Math.max(area.y, Math.min(bounds.y, area.y + area.height - height));
    return { bounds: { x, y, width, height }, maximized };
  } catch {
    return FIRST_PLACEMENT;
  }
}

function writePlacement(file: string, window: BrowserWindow, maximized: boolean): void {
  try {
    writeFileSync(file, JSON.stringify({ bounds: window.getNormalBounds(), maximized } satisfies Placement));
  } catch {
    // A full disk must not keep the window from closing.
  }
}

/** What shows before the page is drawn, and at its edge during a resize. */
const canvasColour = (): string => (nativeTheme.shouldUseDarkColors ? '#111215' : '#f5f5f7');

/** The one window. It starts hidden, and closing it only hides it, so that the address keeps working. */
export function createWindow(): InboxWindow {
  const placementFile = join(app.getPath('userData'), 'placement.json');
  const placement = readPlacement(placementFile);
  let { maximized } = placement;
  const native = new BrowserWindow({
    ...placement.bounds,
    minWidth: 640,
    minHeight: 480,
    show: false,
    title: 'Intray',
    ...(process.platform !== 'darwin' && { icon: appFile('resources/window.png') }),
    backgroundColor: canvasColour(),
    webPreferences: { ...WEB_PREFERENCES, preload: appFile('out/preload/index.cjs') },
  });

  nativeTheme.on('updated', () => native.isDestroyed() || native.setBackgroundColor(canvasColour()));
  native.on('maximize', () => (maximized = true));
  native.on('unmaximize', () => (maximized = false));
  native.on('close', (event) => {
    event.preventDefault();
    // On macOS a hidden full-screen window leaves its space black.
    if (native.isFullScreen()) native.once('leave-full-screen', () => native.hide()).setFullScreen(false);
    else native.hide();
    writePlacement(placementFile, native, maximized);
  });
  // Windows shuts down without any quit event, which would lose what is being typed and answers that can still be undone.
  native.on('query-session-end', (event) => {
    event.preventDefault();
    app.quit();
  });
  app.once('before-quit', () => {
    writePlacement(placementFile, native, maximized);
    native.removeAllListeners('close');
  });
  let crashedAt = -Infinity;
  native.webContents.on('render-process-gone', (_, { reason }) => {
    // A page that keeps crashing waits until the owner opens the window again.
    const isLooping = performance.now() - crashedAt < CRASH_LOOP_MS;
    crashedAt = performance.now();
    // Reloading from inside this event crashes the main process, and the service with it.
    if (reason !== 'clean-exit' && !isLooping) setImmediate(() => native.isDestroyed() || native.reload());
  });

  return {
    native,
    loaded: native.loadURL(PAGE_URL).catch((error: unknown) => console.error(error)),
    show() {
      if (native.isDestroyed()) return;
      if (native.webContents.isCrashed()) native.reload();
      if (native.isMinimized()) native.restore();
      if (maximized) native.maximize();
      native.show();
    },
    send(event) {
      if (!native.isDestroyed()) native.webContents.send(CHANNELS.event, event);
    },
  };
}
