#!/usr/bin/env node
// The entry of the built `intray` command. It stops an old Node, which would crash in SQLite's addon.
// Of the scripts, only this file and node-version.mjs are released.
import { existsSync } from 'node:fs';
import module from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isNodeRecent, NODE_NEEDED } from './node-version.mjs';

if (isNodeRecent()) {
  module.enableCompileCache();
  void import('../src/cli/main.ts');
} else {
  // This file exists only in a clone, where `npm link` must give a working command on any Node.
  const linkedCommand = join(fileURLToPath(import.meta.url), '../../../scripts/linked-command.cjs');
  if (existsSync(linkedCommand)) module.createRequire(import.meta.url)(linkedCommand);
  else {
    console.error(`${NODE_NEEDED} Install it from https://nodejs.org, or use the desktop app's own command.`);
    process.exit(1);
  }
}
