// The `intray:` scheme, over which the window gets its page and the pictures in tasks.
import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { app, protocol } from 'electron';
import { PICTURE_URL } from '../contract/desktop-channels.ts';
import { CONTENT_POLICY } from '../contract/content-policy.ts';

const SCHEME = 'intray';
export const devServer = app.isPackaged ? undefined : process.env.ELECTRON_RENDERER_URL;
export const PAGE_URL = devServer ? `${devServer}/` : `${SCHEME}://app/`;

/** Chromium recognises fonts and raster images by their bytes. */
const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** Must run before the app is ready. */
export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, codeCache: true } },
  ]);
}

type ReadPicture = (address: unknown) => Promise<AsyncIterable<Buffer>>;
let readPicture: ReadPicture | undefined;

/** Called once the service has started. */
export function servePictures(read: ReadPicture): void {
  readPicture = read;
}

/** Chromium tells raster formats apart by their bytes. Under this type it never takes a file for SVG, a page or a script. */
async function pictureAt(url: string): Promise<Response> {
  const pieces = await readPicture?.(JSON.parse(decodeURIComponent(url.slice(PICTURE_URL.length))));
  const headers = {
    'content-type': 'image/png',
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  };
  return new Response(pieces as unknown as ReadableStream | undefined, { headers });
}

export function servePage(folder: string): void {
  protocol.handle(SCHEME, async ({ url }) => {
    if (url.startsWith(PICTURE_URL)) return pictureAt(url).catch(() => new Response(null, { status: 404 }));
    // The parser has resolved every `..`, and the path is never decoded, so it stays inside the folder.
    const { host, pathname } = new URL(url);
    const path = join(folder, pathname === '/' ? 'index.html' : pathname);
    const body = host === 'app' ? await readFile(path).catch(() => null) : null;
    const type = MEDIA_TYPES[extname(path)] ?? 'application/octet-stream';
    const headers = { 'content-type': type, 'content-security-policy': CONTENT_POLICY };
    return new Response(body, { status: body ? 200 : 404, headers });
  });
}
