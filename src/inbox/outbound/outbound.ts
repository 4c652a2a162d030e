import type { Handlers } from '../access/dispatch.ts';
import type { Core } from '../core.ts';
import type { InboxOptions } from '../inbox.ts';
export function createOutbound(
  _core: Core,
  _options: Pick<InboxOptions, 'lookup'>,
): Handlers<`outbound.${string}`> {
  return {} as Handlers<`outbound.${string}`>;
}
