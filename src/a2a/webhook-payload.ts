import type { ProtocolVersion, TaskSnapshot } from '../contract/wire.ts';
import { codecV1 } from './dialects/current.ts';
import { codecV03 } from './dialects/legacy.ts';

/** The body of a webhook: `{task}` in 1.0, and the bare task in 0.3. */
export function webhookPayload(dialect: ProtocolVersion, snapshot: TaskSnapshot): string {
  return (dialect === '1.0' ? codecV1 : codecV03).taskEvent(snapshot);
}
