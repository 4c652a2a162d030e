import { dirname, posix, resolve } from 'node:path';
import { defineConfig, type Plugin } from 'vite';
import manifest from './package.json' with { type: 'json' };

/** Each bundle carries the licences of the packages inside it. */
export const license = { fileName: 'THIRD-PARTY-LICENSES.md' };

/** Gives each `new URL('./x.worker.ts', import.meta.url)` a chunk of its own. Vite does so for browsers only. */
export const workerThreads: Plugin = {
  name: 'worker-threads',
  enforce: 'pre',
  transform: {
    filter: { code: '.worker.ts' },
    handler(code, id) {
      return code.replaceAll(/new URL\('([^']+\.worker\.ts)', import\.meta\.url\)/g, (_, path: string) => {
        const chunk = this.emitFile({ type: 'chunk', id: resolve(dirname(id), path) });
        return `new URL('<worker ${chunk}>', import.meta.url)`;
      });
    },
  },
  renderChunk(code, { fileName }) {
    return code.replaceAll(/<worker ([\w$-]+)>/g, (_, chunk: string) =>
      posix.relative(posix.dirname(fileName), this.getFileName(chunk)),
    );
  },
};

/** It starts sooner: an ES import of a built-in runs all its lazy getters, and those of `node:http` load the whole of fetch. */
export const commonJs: Plugin = {
  name: 'commonjs-output',
  outputOptions: (output) => ({
    ...output,
    dynamicImportInCjs: false,
    entryFileNames: '[name].js',
    chunkFileNames: 'chunks/[name]-[hash].js',
  }),
  generateBundle() {
    this.emitFile({ type: 'asset', fileName: 'package.json', source: '{ "type": "commonjs" }\n' });
  },
};

export default defineConfig({
  plugins: [workerThreads, commonJs],
  publicDir: false,
  ssr: { noExternal: true, external: Object.keys(manifest.dependencies) },
  build: {
    ssr: true,
    target: 'node22',
    outDir: 'out/cli',
    license,
    rolldownOptions: {
      input: { intray: 'scripts/intray.mjs' },
      output: { format: 'cjs' },
    },
  },
});
