// `npm run bench [-- NAME… --quick]` runs the named benchmarks of this folder, or all but the soak.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { basename, join } from 'node:path';
import { scratch } from './support/servers.ts';

const FIRST = ['intake', 'reads'];
const all = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.ts') && file !== 'run.ts')
  .map((file) => basename(file, '.ts'));
const words = process.argv.slice(2);
const flags = words.filter((word) => word.startsWith('--'));
const named = words.filter((word) => !word.startsWith('--'));

const unknown = named.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${all.join(', ')}.`);
  process.exit(1);
}

process.env.BENCH_INBOXES ??= scratch();
console.log(
  `${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${process.platform}, Node ${process.versions.node}`,
);
for (const name of named.length > 0 ? named : new Set([...FIRST, ...all.filter((one) => one !== 'soak')])) {
  console.log(`\n## ${name}`);
  const script = join(import.meta.dirname, `${name}.ts`);
  if (spawnSync(process.execPath, [script, ...flags], { stdio: 'inherit' }).status !== 0)
    process.exitCode = 1;
}
