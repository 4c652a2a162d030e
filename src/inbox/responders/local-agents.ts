import type { CheckClaim, Handlers } from '../access/dispatch.ts';
import type { Core } from '../core.ts';
import type { InboxOptions } from '../inbox.ts';
import type { TaskRow } from '../tasks/rows.ts';

export interface LocalAgents {
  /** Whether a responder will answer this task without the owner, so that a blocking send is worth a wait. */
  answersUnattended: (task: TaskRow) => boolean;
  checkClaim: CheckClaim;
  handlers: Handlers<
    `drafts.${string}` | `responders.${string}` | 'mcp.configs' | 'tasks.claim' | 'tasks.wait'
  >;
}

export function createLocalAgents(_core: Core, _options: Pick<InboxOptions, 'cliCommand'>): LocalAgents {
  return { answersUnattended: () => false, checkClaim() {} } as unknown as LocalAgents;
}
