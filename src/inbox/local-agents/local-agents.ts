// Wires up the two kinds of local agent: MCP hosts, which ask for tasks, and responders, which Intray runs.
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { type CheckLease, createLeases } from './leases.ts';
import { createDrafts } from './drafts.ts';
import { type DraftHandlers, draftHandlers } from './draft-handlers.ts';
import { createFreeTasks } from './free-tasks.ts';
import type { Lookup } from '../../shared/http/lookup.ts';
import type { Handlers } from '../core/handlers.ts';
import type { CliCommand } from './cli-command.ts';
import { hookConfigs } from './hook-configs.ts';
import { mcpConfigs } from './mcp-configs.ts';
import type { OutgoingTasks } from '../tasks/outgoing.ts';
import { type ConversationHandlers, conversationHandlers } from './conversation-handlers.ts';
import { type NoteHandlers, noteHandlers } from './note-handlers.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { type ResponderHandlers, responderHandlers } from './responder-handlers.ts';
import { createPrograms } from './programs/programs.ts';
import { createResponders } from './responders.ts';
import { createRunQueue, type RunQueue } from './run-queue.ts';
import type { TaskListener } from '../tasks/changes.ts';

export interface LocalAgents {
  /** Whether a responder will answer this task without the owner, so that a blocking send is worth a wait. */
  answersUnattended: (task: TaskRow) => boolean;
  afterRules: RunQueue['afterRules'];
  checkLease: CheckLease;
  removeResponder: (tx: Transaction, agentId: string) => void;
  taskListeners: Record<'drafts' | 'leases' | 'runs' | 'freeTasks', TaskListener>;
  handlers: ConversationHandlers &
    DraftHandlers &
    NoteHandlers &
    ResponderHandlers &
    Handlers<'hook.configs' | 'mcp.configs'>;
}

export function createLocalAgents(
  core: TaskCore,
  { cliCommand, lookup }: { lookup: Lookup; cliCommand: CliCommand },
  outgoing: OutgoingTasks,
): LocalAgents {
  const drafts = createDrafts(core);
  const leases = createLeases(core);
  const freeTasks = createFreeTasks(core);
  const responders = createResponders(core);
  const programs = createPrograms(core, lookup);
  const runs = createRunQueue(core, { responders, programs, drafts, leases, freeTasks });
  function removeResponder(tx: Transaction, agentId: string): void {
    responders.set(tx, agentId, null);
    runs.dropAll(tx, agentId);
  }
  return {
    removeResponder,
    answersUnattended: runs.answersUnattended,
    afterRules: runs.afterRules,
    checkLease: leases.check,
    taskListeners: {
      drafts: drafts.taskListener,
      leases: leases.taskListener,
      runs: runs.taskListener,
      freeTasks: freeTasks.taskListener,
    },
    handlers: {
      ...draftHandlers(core, { drafts, leases, freeTasks, runs, outgoing }),
      ...conversationHandlers(core, { drafts, outgoing }),
      ...noteHandlers(core),
      ...responderHandlers(core, { responders, programs, runs, removeResponder }),
      'hook.configs': () => hookConfigs(cliCommand, core.home),
      'mcp.configs': () => mcpConfigs(cliCommand, core.home),
    },
  };
}
