import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { bundledText, commonJs, license, workerThreads } from './cli.vite.config.ts';

export default defineConfig({
  main: {
    plugins: [bundledText, workerThreads, commonJs],
    build: { license, minify: true, rolldownOptions: { output: { format: 'cjs', keepNames: true } } },
  },
  preload: {
    // A sandboxed preload cannot be an ES module.
    build: { rolldownOptions: { output: { format: 'cjs' } } },
  },
  renderer: {
    plugins: [react()],
    // The page is read from disk, so the usual limit, which is about downloads, does not apply.
    build: { license, minify: true, chunkSizeWarningLimit: 1500 },
  },
});
