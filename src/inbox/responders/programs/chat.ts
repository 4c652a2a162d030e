import type { Program } from '../../../contract/responders.ts';
import type { Outcome, Run } from '../job.ts';
export async function runChat(_program: Program, _run: Run): Promise<Outcome> {
  throw new Error('Chat endpoints are not available yet.');
}
