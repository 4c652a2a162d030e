import { defineConfig } from 'vite';
import manifest from './package.json' with { type: 'json' };

/** Each bundle carries the licences of the packages inside it. */
export const license = { fileName: 'THIRD-PARTY-LICENSES.md' };

export default defineConfig({
  publicDir: false,
  ssr: { noExternal: true, external: Object.keys(manifest.dependencies) },
  build: {
    ssr: true,
    target: 'node22',
    outDir: 'out/cli',
    license,
    rolldownOptions: {
      input: { intray: 'scripts/intray.mjs' },
      output: { chunkFileNames: 'chunks/[name]-[hash].js' },
    },
  },
});
