import type { Handlers } from '../access/dispatch.ts';
import type { Core } from '../core.ts';

export function createSearch(_core: Core): Handlers<'search.tasks'> {
  return {} as Handlers<'search.tasks'>;
}
