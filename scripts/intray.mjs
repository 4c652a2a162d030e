#!/usr/bin/env node
// The entry of the built `intray` command. An old Node would crash in SQLite's addon, so it never gets that far.
import { existsSync } from 'node:fs';
import module from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { handOver, isNodeRecent, NODE_NEEDED, toolchainFolder } from './runtime.mjs';

function runHere() {
  if (process.env.INTRAY_RERUN) {
    delete process.env.INTRAY_RERUN;
    // SIGKILL cannot be passed on. Without this, killing `intray serve` would leave the real one holding the lock.
    process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
    process.channel?.unref();
  }
  module.enableCompileCache();
  void import('../src/cli/main.ts');
}

function runOnProvidedNode() {
  const node = [join(fileURLToPath(import.meta.url), '../../../.toolchain'), toolchainFolder()]
    .map((folder) => join(folder, 'node/bin/node'))
    .find(existsSync);
  if (!node || process.env.INTRAY_RERUN) {
    console.error(`${NODE_NEEDED} Install it from https://nodejs.org, or use the desktop app's own command.`);
    process.exit(1);
  }
  handOver(node, process.argv.slice(1), {
    env: { ...process.env, INTRAY_RERUN: '1' },
    stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
  });
}

if (isNodeRecent()) runHere();
else runOnProvidedNode();
