import { app, type IpcMainInvokeEvent, session, type WebPreferences } from 'electron';
import { devServer, PAGE_URL } from './page-protocol.ts';

export const WEB_PREFERENCES: WebPreferences = {
  sandbox: true,
  contextIsolation: true,
  nodeIntegration: false,
  webviewTag: false,
  webgl: false,
  devTools: !app.isPackaged,
};

/** Keeps every page from navigating, and from opening other windows. */
export function hardenApp(): void {
  app.on('web-contents-created', (_, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
    contents.on('will-frame-navigate', (event) => {
      const isReload = event.isMainFrame && event.url === PAGE_URL;
      if (!isReload) event.preventDefault();
    });
    contents.on('will-attach-webview', (event) => event.preventDefault());
    // Neither the policy nor the request filter sees WebRTC.
    contents.setWebRTCIPHandlingPolicy('disable_non_proxied_udp');
  });
}

/** Gives the page no network, no files and no permissions. */
export function hardenSession(): void {
  const { defaultSession } = session;
  defaultSession.setPermissionRequestHandler((_, __, grant) => grant(false));
  defaultSession.setPermissionCheckHandler(() => false);
  defaultSession.on('will-download', (event) => event.preventDefault());
  if (!devServer) {
    const urls = ['*://*/*', 'ws://*/*', 'wss://*/*', 'file:///*'];
    defaultSession.webRequest.onBeforeRequest({ urls }, (_, decide) => decide({ cancel: true }));
  }
}

export function isFromPage({ senderFrame }: IpcMainInvokeEvent): boolean {
  return senderFrame?.parent === null && senderFrame.url.startsWith(PAGE_URL);
}
