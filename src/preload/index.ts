import { contextBridge, ipcRenderer } from 'electron';
import { CHANNELS } from '../contract/desktop-channels.ts';
import type { Bridge, WindowEvent } from '../contract/desktop.ts';

const bridge: Bridge = {
  platform: process.platform,
  call: (name, input) => ipcRenderer.invoke(CHANNELS.call, name, input),
  listen(listener) {
    // Electron's event object is left out, because it would give the page all of ipcRenderer.
    const forward = (_: unknown, event: WindowEvent): void => listener(event);
    ipcRenderer.on(CHANNELS.event, forward);
    return () => void ipcRenderer.off(CHANNELS.event, forward);
  },
};
contextBridge.exposeInMainWorld('intray', bridge);

// Chromium tells only pages that the network is back; the main process would have to poll.
addEventListener('online', () => void ipcRenderer.invoke(CHANNELS.networkChanged));
