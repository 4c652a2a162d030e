import { app, Menu, Tray } from 'electron';
import { formatCount } from '../shared/limits.ts';
import { appFile } from './paths.ts';
import type { InboxWindow } from './window.ts';

function iconFor(waiting: number): string {
  // macOS tints a file named …Template to suit the menu bar, and shows the count beside it.
  if (process.platform === 'darwin') return appFile('resources/trayTemplate.png');
  return appFile(waiting > 0 ? 'resources/tray-waiting.png' : 'resources/tray.png');
}

/** Returns the function that shows how many tasks wait for the owner. */
export function createTray(window: InboxWindow): (waiting: number) => void {
  const tray = new Tray(iconFor(0));
  if (process.platform !== 'darwin') tray.on('click', window.show);
  let shown: number | undefined;
  return (waiting) => {
    if (waiting === shown) return;
    shown = waiting;
    const count = formatCount(waiting);
    const summary = waiting === 0 ? 'Nothing is waiting for you' : `${count} waiting for you`;
    tray.setImage(iconFor(waiting));
    tray.setToolTip(`Intray: ${summary}`);
    if (process.platform === 'darwin') tray.setTitle(waiting === 0 ? '' : count);
    tray.setContextMenu(
      Menu.buildFromTemplate([
        { label: summary, enabled: false },
        { label: 'Open Intray', click: window.show },
        { type: 'separator' },
        { label: 'Quit Intray', role: 'quit' },
      ]),
    );
    app.setBadgeCount(waiting);
  };
}
