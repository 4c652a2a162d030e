// Runs a clone's `intray` on the Node that set-up installed. An old Node loads this file, and runs it again on that one.
// It is CommonJS because the built command is, and an old Node cannot require an ES module.
const { existsSync, realpathSync } = require('node:fs');
const { join } = require('node:path');

const clone = join(__dirname, '..');

async function runOnInstalledNode() {
  const { NODE_NEEDED } = await import('./node-version.mjs');
  const { handOver, toolchainFolder } = await import('./runtime.mjs');
  const node = [join(clone, '.toolchain'), toolchainFolder()]
    .map((folder) => join(folder, 'node/bin/node'))
    .find(existsSync);
  if (!node || realpathSync(node) === process.execPath) {
    console.error(`${NODE_NEEDED} Install it from https://nodejs.org, or run npm run build in ${clone}.`);
    process.exit(1);
  }
  handOver(node, [__filename, ...process.argv.slice(2)], { stdio: ['inherit', 'inherit', 'inherit', 'ipc'] });
}

function runCommand() {
  // The parent cannot pass SIGKILL on. Without this, killing `intray serve` would leave this process holding the lock.
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  process.channel?.unref();
  process.argv[1] = join(clone, 'out/cli/intray.js');
  require(process.argv[1]);
}

if (require.main === module) runCommand();
else void runOnInstalledNode();
