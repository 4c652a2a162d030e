import type { ProtocolVersion, TaskSnapshot } from '../model/a2a-types.ts';
import { codecV1 } from './v1.ts';
import { codecV03 } from './v0_3.ts';
import type { JsonText } from './json-text.ts';

/** The body of a webhook: `{task}` in 1.0, and the bare task in 0.3. */
export function webhookPayload(version: ProtocolVersion, snapshot: TaskSnapshot): JsonText {
  return (version === '1.0' ? codecV1 : codecV03).taskEvent(snapshot);
}
