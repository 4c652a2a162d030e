import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { decisionIn } from '../../a2a/model/decisions/decision.ts';
import { DECISION_LIMITS } from '../../a2a/model/decisions/model.ts';
import type { Actor } from '../../contract/api.ts';
import { isLocal } from '../../contract/is-local.ts';
import type { Outcome, ToolUse } from '../../contract/local-requests.ts';
import { DAY, SECOND } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { formatBytes } from '../../shared/limits.ts';
import { createWaiters } from '../core/waiters.ts';
import type { HandlerContext, Handlers } from '../core/handlers.ts';
import { failAtDeadline } from '../tasks/deadlines.ts';
import type { TaskListener } from '../tasks/changes.ts';
import { noSuchTask, taskById, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { type NewRequest, openRequest, outcomeOf, questionOf, withdraw } from './requests.ts';
import { sessionOf } from '../core/actors.ts';

type Content = Pick<NewRequest, 'kind' | 'parts' | 'subject' | 'preview'>;

/** A request expires before this, whatever its asker says. */
const LONGEST_WAIT_MS = 3650 * DAY;

/** Hosts give MCP other names than those that people know. */
const HOST_NAMES = new Map([
  ['claude-code', 'Claude Code'],
  ['codex-mcp-client', 'Codex'],
]);

/** Codex takes no changed arguments from a hook, so a tool's use is allowed as it is or not at all. */
function permissionOf({ subject, tool, input }: ToolUse): Content {
  const data = {
    actionRequests: [{ name: tool, args: input }],
    reviewConfigs: [{ actionName: tool, allowedDecisions: ['approve', 'reject'] }],
  };
  const parts = [{ data, mediaType: 'application/json' }];
  if (!decisionIn(parts))
    throw new IntrayError(
      'too_large',
      `A card shows at most ${DECISION_LIMITS.fields} arguments and ${formatBytes(DECISION_LIMITS.characters)}.`,
    );
  return { kind: 'hook', parts, subject, preview: subject };
}

export function createLocalRequests(core: TaskCore): {
  taskListener: TaskListener;
  handlers: Handlers<`localRequests.${string}`>;
} {
  const { store, clock, lifecycle } = core;
  const waiters = createWaiters(lifecycle);

  const withCall = store.sql<TaskRow>(
    `SELECT tasks.* FROM localRequests CROSS JOIN tasks ON seq = taskSeq WHERE endsWithCall`,
  );
  // No call outlasts the service, so nobody waits for these after a restart or a restore.
  const abandoned = withCall.all();
  if (abandoned.length > 0)
    store.writeLater((tx) => {
      for (const task of abandoned.flatMap(({ id }) => taskById(store, id) ?? []))
        withdraw(tx, core, task, 'Intray stopped while its asker waited.');
    });

  function outcome(id: string): Outcome {
    const task = taskById(store, id);
    return task ? outcomeOf(store, task) : { id, status: 'unanswered' };
  }

  const deadlineAfter = (seconds: number | undefined): number | undefined =>
    seconds === undefined ? undefined : clock.now() + Math.min(seconds * SECOND, LONGEST_WAIT_MS);

  async function untilOver(id: string, deadline: number, signal: AbortSignal | undefined): Promise<void> {
    while (
      outcome(id).status === 'waiting' &&
      !signal?.aborted &&
      !waiters.isStopping() &&
      clock.now() < deadline
    ) {
      await waiters.wait(signal, (wake) => clock.after(Math.min(deadline - clock.now(), DAY), wake));
    }
  }

  async function wait(
    id: string,
    { deadline = Infinity, withdraws }: { deadline: number | undefined; withdraws: boolean },
    signal: AbortSignal | undefined,
  ): Promise<Outcome> {
    await untilOver(id, deadline, signal);
    if (waiters.isStopping())
      throw new IntrayError('unavailable', 'Intray stopped before there was an answer.');
    if (withdraws && outcome(id).status === 'waiting')
      await store.write((tx) => {
        const task = taskById(store, id);
        if (!task) return;
        if (signal?.aborted) withdraw(tx, core, task, 'its asker stopped waiting.');
        else failAtDeadline(tx, core, task);
      });
    return outcome(id);
  }

  function open(
    actor: Actor,
    request: Content & Pick<NewRequest, 'folder' | 'endsWithCall' | 'deadline'>,
  ): Promise<TaskRow> {
    const name = actor.kind === 'agent' ? (HOST_NAMES.get(actor.name) ?? actor.name) : 'Script';
    return store.write((tx) => openRequest(tx, core, { ...request, name, asker: sessionOf(actor) }));
  }

  async function ask(
    content: Content,
    { folder, seconds }: { folder: string; seconds?: number | undefined },
    { actor, signal }: HandlerContext,
  ): Promise<Outcome> {
    const deadline = deadlineAfter(seconds);
    const { id } = await open(actor, { ...content, folder, deadline, endsWithCall: true });
    return wait(id, { deadline, withdraws: true }, signal);
  }

  return {
    taskListener: {
      inTransaction(tx, { task }) {
        if (isLocal(task) && isTerminal(task.state))
          tx.sql('UPDATE localRequests SET endsWithCall = 0 WHERE taskSeq = ?').run(task.seq);
      },
      afterCommit({ task }) {
        if (isLocal(task) && isTerminal(task.state)) waiters.wakeAll();
      },
      beforeRemoval(tx, task) {
        if (isLocal(task)) tx.afterCommit(waiters.wakeAll);
      },
    },
    handlers: {
      'localRequests.ask': (input, context) => ask(questionOf(input.question), input, context),
      'localRequests.permit': (input, context) => ask(permissionOf(input.toolUse), input, context),

      'localRequests.open': async ({ folder, question }, { actor }) =>
        outcome((await open(actor, { ...questionOf(question), folder })).id),

      async 'localRequests.notify'({ folder, message }, { actor }) {
        const { id } = await open(actor, { kind: 'notice', parts: [{ text: message }], folder });
        return { id };
      },

      'localRequests.wait'({ id: given, seconds, withdraws }, { actor, signal }) {
        const id = given.toLowerCase();
        const isOwn = store.sql(
          `SELECT 1 FROM tasks CROSS JOIN localRequests ON taskSeq = seq WHERE id = ? AND asker = ? AND kind <> 'notice'`,
        );
        if (!isOwn.get(id, sessionOf(actor))) throw noSuchTask(given);
        return wait(id, { deadline: deadlineAfter(seconds), withdraws }, signal);
      },

      'localRequests.progress'() {
        const any = (where: string): boolean =>
          store
            .sql(
              `SELECT 1 FROM contacts CROSS JOIN taskCounts ON contactId = id WHERE tasks > 0 AND ${where}`,
            )
            .get() !== undefined;
        return {
          asked: any(`kind = 'local'`),
          answered: any(`kind = 'local' AND state IN ('completed', 'rejected')`),
          answeredMail: any(`kind <> 'local' AND bucket = 'done'`),
        };
      },
    },
  };
}
