import { dirname, posix, resolve } from 'node:path';
import { build, defineConfig, type Plugin, type Rolldown } from 'vite';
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

/** Leaves out what Fastify loads for schemas, `inject`, HTTP/2 and TLS. Intray uses none of it, and it slows every start. */
export const leanFastify: Plugin = {
  name: 'lean-fastify',
  enforce: 'pre',
  resolveId: {
    filter: { id: /^(?:@fastify\/(?:ajv|fast-json-stringify)-compiler|light-my-request|node:http[s2])$/ },
    handler: (_, importer = '') => (/node_modules[\\/]fastify[\\/]/.test(importer) ? '\0left-out' : null),
  },
  load: { filter: { id: /^\0left-out$/ }, handler: () => 'module.exports = null;' },
};

/** Makes `import text from './x.ts?bundled'` a browser's script, or style sheet, that a server can put in a page. */
export const bundledText: Plugin = {
  name: 'bundled-text',
  enforce: 'pre',
  // An id that ended in `.css` would be taken for a style sheet of this bundle.
  resolveId: {
    filter: { id: /\?bundled$/ },
    handler: (source, importer = '') =>
      `\0${resolve(dirname(importer), source.replace(/\?bundled$/, ''))}.bundled`,
  },
  load: {
    filter: { id: /^\0.*\.bundled$/ },
    async handler(id) {
      const input = id.slice(1).replace(/\.bundled$/, '');
      const { output } = (await build({
        configFile: false,
        logLevel: 'warn',
        build: { write: false, modulePreload: false, rolldownOptions: { input } },
      })) as Rolldown.RolldownOutput;
      const file = output[0] as Rolldown.OutputChunk | Rolldown.OutputAsset;
      return `export default ${JSON.stringify(file.type === 'chunk' ? file.code : file.source)}`;
    },
  },
};

export default defineConfig({
  plugins: [bundledText, workerThreads, leanFastify, commonJs],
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
