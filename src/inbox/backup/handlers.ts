import type { Handlers } from '../access/dispatch.ts';
import type { Core } from '../core.ts';

export function backupHandlers(_core: Core): Handlers<`backup.${string}` | `export.${string}`> {
  return {} as Handlers<`backup.${string}` | `export.${string}`>;
}
