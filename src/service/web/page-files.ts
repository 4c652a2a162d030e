// Serves the window's own built page to a browser.
import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { mediaTypeOf } from '../../shared/media-type.cjs';
import { CONTENT_POLICY } from '../../contract/content-policy.ts';

/** This file is three folders deep both in `src/` and as a chunk in `out/cli/` or `out/main/`. */
const FOLDER = join(fileURLToPath(import.meta.url), '../../../../out/renderer');

/** A browser has no bridge, so it calls its own origin. It also installs the page, and keeps it for a poor connection. */
const POLICY = `${CONTENT_POLICY}; connect-src 'self'; manifest-src 'self'; worker-src 'self'`;

/** No name here starts with a dot, so no path leaves the folder. */
const PAGE_PATH = /^(?:\/assets)?\/\w[\w.-]*$/;
const COMPRESSED_ALREADY = /\.(?:woff2|png)$/;

interface PageFile {
  bytes: Buffer;
  gzipped: Buffer | undefined;
  etag: string;
}

async function load(path: string): Promise<PageFile> {
  const bytes = await readFile(join(FOLDER, path));
  const gzipped = COMPRESSED_ALREADY.test(path) ? undefined : await promisify(gzip)(bytes);
  return { bytes, gzipped, etag: `W/"${hash('sha256', bytes, 'base64url')}"` };
}

export function createPageFiles(): (
  pathname: string,
  request: IncomingMessage,
  response: ServerResponse,
) => Promise<void> {
  // An asset's name holds a hash of its content. The few other files are read each time, since a build changes them.
  const assets = new Map<string, PageFile>();

  return async (pathname, { headers }, response) => {
    const path = pathname === '/' ? '/index.html' : pathname;
    // Some file systems ignore case, and each spelling of a name must not take more memory.
    const key = path.toLowerCase();
    const file = PAGE_PATH.test(path) ? (assets.get(key) ?? (await load(path).catch(() => null))) : null;
    if (!file)
      return void response
        .writeHead(404, { 'content-type': 'text/plain' })
        .end(pathname === '/' ? 'The page has not been built. Run: npm run build' : 'Not found');
    const isAsset = path.startsWith('/assets/');
    if (isAsset) assets.set(key, file);

    response
      .setHeader('content-security-policy', POLICY)
      .setHeader('cache-control', isAsset ? 'max-age=31536000, immutable' : 'no-cache')
      // The service worker is among the assets, and stands in for the page above them.
      .setHeader('service-worker-allowed', '/')
      .setHeader('etag', file.etag)
      .setHeader('vary', 'accept-encoding');
    if (headers['if-none-match'] === file.etag) return void response.writeHead(304).end();
    const gzipped = /\bgzip\b/.test(headers['accept-encoding'] ?? '') ? file.gzipped : undefined;
    if (gzipped) response.setHeader('content-encoding', 'gzip');
    response
      .setHeader('content-type', mediaTypeOf(path) ?? 'application/octet-stream')
      .end(gzipped ?? file.bytes);
  };
}
