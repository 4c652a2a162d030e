import type { Dialect, TaskSnapshot } from '../contract/wire.ts';
import { currentCodec } from './dialects/current.ts';
import { legacyCodec } from './dialects/legacy.ts';

/** The body of a webhook: `{task}` in 1.0, and the bare task in 0.3. */
export function webhookPayload(dialect: Dialect, snapshot: TaskSnapshot): string {
  return (dialect === '1.0' ? currentCodec : legacyCodec).taskEvent(snapshot);
}
