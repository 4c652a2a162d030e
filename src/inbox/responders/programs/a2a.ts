import type { Program } from '../../../contract/responders.ts';
import type { Outcome, Run } from '../job.ts';
export async function runLocalServer(_program: Program, _run: Run): Promise<Outcome> {
  throw new Error('Local A2A servers are not available yet.');
}
export async function cancelLocalTask(_program: Program, _taskId: string): Promise<void> {}
