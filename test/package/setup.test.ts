import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { x } from 'tinyexec';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };

describe.runIf(process.platform === 'linux')(
  'a clone whose set-up installed Node and a stand-in Electron',
  () => {
    const clone = mkdtempSync(join(tmpdir(), 'intray-setup-'));
    const toolchain = join(clone, 'cache/intray/toolchain');
    const env = { XDG_CACHE_HOME: join(clone, 'cache'), ELECTRON_OVERRIDE_DIST_PATH: '', DISPLAY: ':0' };
    const node = (...args: string[]) => x(process.execPath, args, { nodeOptions: { cwd: clone, env } });
    const setUp = (purpose: string, ...flags: string[]) =>
      node('scripts/setup.mjs', purpose, 'echo', 'ran', ...flags);

    function write(path: string, text: string) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { mode: 0o755 });
    }

    beforeAll(() => {
      for (const folder of ['scripts', 'out/cli']) cpSync(folder, join(clone, folder), { recursive: true });
      write(join(clone, 'node_modules/electron/package.json'), '{ "version": "45.0.0" }');
      symlinkSync(resolve('node_modules/better-sqlite3'), join(clone, 'node_modules/better-sqlite3'));
      write(join(toolchain, 'node/bin/node'), `#!/bin/sh\nexec '${process.execPath}' "$@"\n`);
      write(join(toolchain, 'electron/version'), '41.1.0');
      symlinkSync('/bin/sh', join(toolchain, 'electron/electron'));
    });

    afterAll(() => rmSync(clone, { recursive: true }));

    test('runs its command when an old Node starts it', async () => {
      const oldNode = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'20.20.2'})`;
      const { stdout, stderr } = await node('--import', oldNode, 'out/cli/intray.js', '--version');
      expect({ stdout, stderr }).toEqual({ stdout: `${manifest.version}\n`, stderr: '' });
    });

    test('says that the stand-in is in use, and how to try the download again', async () => {
      const { stdout, stderr } = await setUp('--window');
      expect(stdout).toBe('ran\n');
      expect(stderr).toMatch(/stand-in: Electron 41\.1\.0 .* 45\.0\.0\.\n.*electron\/install\.js/);
    });

    test('packages the stand-in only when asked', async () => {
      expect(await setUp('--package')).toMatchObject({
        exitCode: 1,
        stdout: '',
        stderr: expect.stringContaining('npm run package -- --allow-stand-in'),
      });
      expect(await setUp('--package', '--allow-stand-in')).toMatchObject({ exitCode: 0, stdout: 'ran\n' });
    });
  },
);
