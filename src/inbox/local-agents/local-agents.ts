import type { CheckLease } from '../access/dispatch.ts';
import type { Core } from '../core.ts';
import { createLeases } from './leases.ts';
import { createDrafts } from './drafts.ts';
import { type DraftHandlers, draftHandlers } from './draft-handlers.ts';
import { createWaiting } from './waiting.ts';
import type { InboxOptions } from '../inbox.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { type ResponderHandlers, responderHandlers } from './responder-handlers.ts';
import { createPrograms } from './programs/programs.ts';
import { createResponders } from './responders.ts';
import { createRuns } from './runs.ts';

export interface LocalAgents {
  /** Whether a responder will answer this task without the owner, so that a blocking send is worth a wait. */
  answersUnattended: (task: TaskRow) => boolean;
  checkLease: CheckLease;
  handlers: DraftHandlers & ResponderHandlers;
}

export function createLocalAgents(
  core: Core,
  { cliCommand, lookup }: Pick<InboxOptions, 'cliCommand' | 'lookup'>,
): LocalAgents {
  const drafts = createDrafts(core);
  const claims = createLeases(core);
  const waiting = createWaiting(core);
  const responders = createResponders(core);
  const programs = createPrograms(core, lookup);
  const runs = createRuns(core, { responders, programs, drafts, claims, waiting });
  return {
    answersUnattended: runs.answersUnattended,
    checkLease: claims.check,
    handlers: {
      ...draftHandlers(core, { drafts, claims, waiting, runs }),
      ...responderHandlers(core, { responders, programs, runs, cliCommand }),
    },
  };
}
