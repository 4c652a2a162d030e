/** The IPC channels behind `window.intray`. Apart from desktop.ts, so that the preload bundles no schemas. */
export const CHANNELS = {
  call: 'intray:call',
  event: 'intray:event',
  networkChanged: 'intray:network-changed',
} as const;
