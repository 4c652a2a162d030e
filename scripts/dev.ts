// `npm run dev`: opens the app on Vite's server. An edit to the window shows at once, and one to the service restarts the app.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { createServer } from 'electron-vite';
import { chromiumFlags, hasDisplay } from './runtime.mjs';

if (!hasDisplay()) {
  console.error('npm run dev needs a display. Without one, npm start runs the service alone.');
  process.exit(1);
}
execFileSync(process.execPath, ['scripts/build.ts', 'cli'], { stdio: 'inherit' });

delete process.env.ELECTRON_RUN_AS_NODE;
process.env.ELECTRON_EXEC_PATH = createRequire(import.meta.url)('electron');
process.env.ELECTRON_CLI_ARGS = JSON.stringify([...chromiumFlags(), ...process.argv.slice(2)]);
await createServer({ build: { watch: {} } }, {});
