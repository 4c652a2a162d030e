import type { TaskCore } from '../tasks/task-core.ts';
import { type CheckLease, createLeases } from './leases.ts';
import { createDrafts } from './drafts.ts';
import { type DraftHandlers, draftHandlers } from './draft-handlers.ts';
import { createWaiting } from './waiting.ts';
import type { Lookup } from '../../shared/http/lookup.ts';
import type { CliCommand } from './mcp-configs.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { type ResponderHandlers, responderHandlers } from './responder-handlers.ts';
import { createPrograms } from './programs/programs.ts';
import { createResponders } from './responders.ts';
import { createRuns } from './runs.ts';
import type { TaskListener } from '../tasks/changes.ts';

export interface LocalAgents {
  /** Whether a responder will answer this task without the owner, so that a blocking send is worth a wait. */
  answersUnattended: (task: TaskRow) => boolean;
  checkLease: CheckLease;
  taskListeners: Record<'drafts' | 'leases' | 'runs' | 'waiting', TaskListener>;
  handlers: DraftHandlers & ResponderHandlers;
}

export function createLocalAgents(
  core: TaskCore,
  { cliCommand, lookup }: { lookup: Lookup; cliCommand: CliCommand },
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
    taskListeners: {
      drafts: drafts.taskListener,
      leases: claims.taskListener,
      runs: runs.taskListener,
      waiting: waiting.taskListener,
    },
    handlers: {
      ...draftHandlers(core, { drafts, claims, waiting, runs }),
      ...responderHandlers(core, { responders, programs, runs, cliCommand }),
    },
  };
}
