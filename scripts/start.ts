// `npm start`: builds what is stale, then opens the app, or serves without a window where there is no display.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { chromiumFlags, handOver, hasDisplay } from './runtime.mjs';

const args = process.argv.slice(2);
execFileSync(process.execPath, ['scripts/build.ts', ...(hasDisplay() ? [] : ['cli'])], { stdio: 'inherit' });

if (hasDisplay()) {
  // An editor's terminal may have set this, and Electron would then open no window.
  delete process.env.ELECTRON_RUN_AS_NODE;
  handOver(createRequire(import.meta.url)('electron'), [...chromiumFlags(), '.', ...args]);
} else {
  console.error('There is no display, so Intray is starting without its window (intray serve).');
  handOver(process.execPath, ['out/cli/intray.js', 'serve', ...args]);
}
