import { execFileSync } from 'node:child_process';
import type { TestProject } from 'vitest/node';

/** Tests spawn the built command; those of the `desktop` project need the whole app. */
export default function setup(project: TestProject): void {
  const bundles = project.name === 'desktop' ? [] : ['cli'];
  execFileSync(process.execPath, ['scripts/build.ts', ...bundles], { stdio: 'inherit' });
}
