import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import type { Plugin } from 'vite';
import { bundledText, commonJs, leanFastify, license, workerThreads } from './cli.vite.config.ts';

/** V8 then compiles all of the first chunk, off the page's thread, and its code cache spares later launches that work. */
const compileHint: Plugin = {
  name: 'compile-hint',
  // The hint counts only on the first line, and Vite puts code of its own above any banner.
  generateBundle: {
    order: 'post',
    handler(_, bundle) {
      for (const chunk of Object.values(bundle))
        if (chunk.type === 'chunk' && chunk.isEntry)
          chunk.code = `//# allFunctionsCalledOnLoad\n${chunk.code}`;
    },
  },
};

export default defineConfig({
  main: {
    plugins: [bundledText, workerThreads, leanFastify, commonJs],
    build: { license, minify: true, rolldownOptions: { output: { format: 'cjs', keepNames: true } } },
  },
  preload: {
    // A sandboxed preload cannot be an ES module.
    build: { rolldownOptions: { output: { format: 'cjs' } } },
  },
  renderer: {
    plugins: [react(), compileHint],
    // The page is read from disk, so the usual limit, which is about downloads, does not apply.
    build: { license, minify: true, chunkSizeWarningLimit: 1500 },
  },
});
