/** The IPC channels behind `window.intray`. Apart from desktop.ts, so that the preload bundles no schemas. */
export const CHANNELS = {
  call: 'intray:call',
  event: 'intray:event',
  networkChanged: 'intray:network-changed',
} as const;

/** Followed by a `FileAddress` as URI-encoded JSON, this gives the page a file's bytes for an image. */
export const PICTURE_URL = 'intray://app/picture?';
