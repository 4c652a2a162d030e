// Builds into `out/` each bundle whose sources changed: `node scripts/build.ts [cli] [main] [preload] [renderer]`.
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';

const CONFIG = ['package.json', 'package-lock.json', '*.vite.config.ts'];
const BASE = 'src/{shared,a2a/model,contract}/**/*.*';
const SERVICE = 'src/{shared,sqlite,contract,a2a,tunnel,inbox,service}/**/*.*';

const SOURCES = {
  cli: [SERVICE, 'src/{cli,relay}/**/*.*', 'scripts/{intray,node-version}.mjs', 'scripts/build.ts'],
  main: [SERVICE, 'src/main/**/*.*'],
  preload: [BASE, 'src/preload/**/*.*'],
  renderer: [BASE, 'src/renderer/**/*.*', 'resources/*.*'],
};
type Bundle = keyof typeof SOURCES;
const BUNDLES: Bundle[] = ['cli', 'main', 'preload', 'renderer'];

function fingerprint(bundle: Bundle): string {
  const hash = createHash('sha256');
  for (const file of globSync([...CONFIG, ...SOURCES[bundle]]).toSorted()) {
    hash.update(file).update(readFileSync(file));
  }
  return hash.digest('hex');
}

async function compile(bundle: Bundle): Promise<void> {
  const { build } = await import('vite');
  if (bundle === 'cli') {
    await build({ configFile: 'cli.vite.config.ts', logLevel: 'warn' });
    // `npm link` makes it executable only once, and each build writes a new file.
    chmodSync('out/cli/intray.js', 0o755);
    return;
  }
  const { resolveConfig } = await import('electron-vite');
  const { config } = await resolveConfig({ logLevel: 'warn' }, 'build', 'production');
  await build({ ...config?.[bundle], configFile: false });
}

// The test runner sets its own, which would bundle React's development build.
process.env.NODE_ENV = 'production';

const named = process.argv.slice(2);
for (const bundle of BUNDLES.filter((name) => named.length === 0 || named.includes(name))) {
  const stamp = `out/${bundle}/.sources`;
  const sources = fingerprint(bundle);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === sources) continue;
  await compile(bundle);
  writeFileSync(stamp, sources);
}
