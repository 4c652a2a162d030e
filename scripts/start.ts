// `npm start`: builds what is stale, then opens the app, or serves without a window where there is no display.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { chromiumFlags, handOver, hasDisplay } from './runtime.mjs';

const args = process.argv.slice(2);
execFileSync(process.execPath, ['scripts/build.ts', ...(hasDisplay() ? [] : ['cli', 'renderer'])], {
  stdio: 'inherit',
});

if (hasDisplay()) {
  // An editor's terminal may have set this, and Electron would then open no window.
  delete process.env.ELECTRON_RUN_AS_NODE;
  handOver(createRequire(import.meta.url)('electron'), [...chromiumFlags(), '.', ...args]);
} else {
  console.error(`There is no display, so Intray is starting without its window (intray serve).
To open the inbox in a browser, run these in another terminal (npm link puts intray on your PATH):

  intray settings set web-port 4180
  intray devices add laptop

The second prints a link for this computer. For another, forward the port (ssh -L 4180:127.0.0.1:4180), or see docs/devices.md.
`);
  handOver(process.execPath, ['out/cli/intray.js', 'serve', ...args]);
}
