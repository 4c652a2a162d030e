import type { Actor } from '../../contract/api.ts';
import { CLAIM_SECONDS, type Draft } from '../../contract/drafts.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Verdict } from '../../a2a/model/decisions/model.ts';
import { loadPatterns, type MayMatch } from '../../a2a/model/decisions/patterns.ts';
import type { Content } from '../../contract/tasks.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import { findAgent } from '../directory/agents.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { RunQueue } from './run-queue.ts';
import { alreadyFinished } from '../tasks/changes.ts';
import { requireTask, type TaskRow } from '../tasks/rows.ts';
import type { Answer } from '../tasks/answers.ts';
import { decisionAnswer, requireOpenDecision } from '../tasks/decisions.ts';
import { requireSeen } from '../tasks/seen.ts';
import { readSummary } from '../tasks/views.ts';
import { requireNoPendingAnswer } from '../tasks/pending-answers.ts';
import type { OutgoingTasks } from '../tasks/outgoing.ts';
import { checkAllowance } from '../tasks/turns.ts';
import type { Leases } from './leases.ts';
import { type Drafts, noDraft } from './drafts.ts';
import type { FreeTasks } from './free-tasks.ts';
import { isLocal } from '../../contract/is-local.ts';
import { authorFor } from '../core/actors.ts';

export type DraftHandlers = Handlers<`drafts.${string}` | 'tasks.claim' | 'tasks.wait'>;

export function draftHandlers(
  core: TaskCore,
  {
    drafts,
    leases,
    freeTasks,
    runs,
    outgoing,
  }: { drafts: Drafts; leases: Leases; freeTasks: FreeTasks; runs: RunQueue; outgoing: OutgoingTasks },
): DraftHandlers {
  const { store, clock, pending } = core;

  function onTask<Result>(id: string, work: (tx: Transaction, task: TaskRow) => Result): Promise<Result> {
    return store.write((tx) => work(tx, requireTask(store, id)));
  }

  function draftAt(task: TaskRow, version: number): Draft {
    const draft = drafts.get(task);
    if (!draft) throw noDraft(task);
    if (draft.version === version) return draft;
    throw new IntrayError('conflict', 'The draft has changed since you saw it. Read it again.');
  }

  function proposal(
    actor: Actor,
    task: TaskRow,
    written: Content,
    verdicts: Verdict[],
    mayMatch: MayMatch,
  ): Omit<Answer, 'author'> {
    if (task.direction === 'outgoing')
      throw new IntrayError('unsupported_operation', 'A task that the owner sent takes no draft.');
    if (
      written.text.trim() ||
      written.files.length > 0 ||
      written.links?.length ||
      written.data !== undefined
    )
      throw new IntrayError('invalid_params', 'A draft is either a decision or a message, not both.');
    return decisionAnswer(core, actor, task, verdicts, mayMatch);
  }

  /** A proposal says only "approve", so it must never reach another request than the one that it was made for. */
  function checkProposal(task: TaskRow, { decided }: Draft, isEdited: boolean): void {
    if (!decided) return;
    if (requireOpenDecision(core, task).entry.id !== decided.entry)
      throw new IntrayError(
        'conflict',
        'The sender has asked for another decision since this draft, so nothing was sent.',
      );
    if (isEdited)
      throw new IntrayError('invalid_params', 'This draft is a decision, so it has no text to change.');
  }

  function takeLease(tx: Transaction, actor: Actor, task: TaskRow, seconds: number): number {
    if (seconds > 0) runs.drop(tx, task);
    tx.afterCommit(() => freeTasks.recheck(task.seq));
    return leases.take(tx, actor, task, seconds);
  }

  return {
    'drafts.get'({ id }) {
      const task = requireTask(store, id);
      return {
        draft: drafts.get(task),
        run: runs.get(task),
        claim: leases.get(task),
        canRedo: runs.redoError(task) === undefined,
      };
    },

    async 'drafts.save'({ id, seenEntry, verdicts, ...written }, { actor, authorize }) {
      const newMatcher = verdicts && (await loadPatterns());
      return onTask(id, (tx, task) => {
        authorize(task.id);
        if (isLocal(task)) throw new IntrayError('unsupported_operation', 'A local request takes no draft.');
        const content = newMatcher ? proposal(actor, task, written, verdicts, newMatcher()) : written;
        runs.drop(tx, task);
        leases.take(tx, actor, task, 0);
        return drafts.save(tx, task, { ...content, author: authorFor(actor) }, seenEntry);
      });
    },

    'drafts.send': ({ id, version, seen, text, kind, turns, sendStale, undoable }) =>
      onTask(id, (tx, task) => {
        requireSeen(store, task, seen);
        if (isTerminal(task.state)) throw alreadyFinished(task, 'Nothing was sent.');
        const draft = draftAt(task, version);
        if (draft.stale && !sendStale)
          throw new IntrayError(
            'conflict',
            'The sender has written again since this draft, so nothing was sent. Read their message first.',
          );
        requireNoPendingAnswer(store, task);
        checkProposal(
          task,
          draft,
          (text ?? draft.text) !== draft.text || (kind ?? draft.kind) !== draft.kind,
        );
        const answer = { ...drafts.readAnswer(draft), text: text ?? draft.text, kind: kind ?? draft.kind };
        checkAllowance(store, task, turns);
        if (answer.isFollowUp) outgoing.checkFollowUp(task, answer);
        if (undoable) drafts.edit(tx, draft, answer);
        const undo = pending.answer(tx, [task], { ...answer, approvedBy: 'owner', turns }, undoable);
        return { ...readSummary(store, requireTask(store, id)), undo, count: 1 };
      }),

    'drafts.file'({ id, version, index }) {
      const file = drafts.readAnswer(draftAt(requireTask(store, id), version)).files[index];
      if (!file) throw new IntrayError('not_found', 'The draft has no such file.');
      return { ...file, mediaType: file.mediaType ?? 'application/octet-stream' };
    },

    'drafts.discard': ({ id, version }) =>
      onTask(id, (tx, task) => {
        if (version !== undefined) draftAt(task, version);
        drafts.discard(tx, task);
        return null;
      }),
    'drafts.redo': ({ id, note }) =>
      onTask(id, (tx, task) => runs.redo(tx, task, note.trim())).then(() => null),
    'drafts.stop': ({ id }) => onTask(id, runs.drop).then(() => null),

    'tasks.claim': ({ id, seconds }, { actor, authorize }) =>
      onTask(id, (tx, task) => {
        authorize(task.id);
        if (seconds > 0 && isTerminal(task.state)) throw alreadyFinished(task, 'There is nothing to claim.');
        return { until: takeLease(tx, actor, task, seconds) };
      }),

    async 'tasks.wait'({ agent, seconds, claim: shouldLease }, { actor, signal }) {
      const wait = { actor, signal, agentId: agent === undefined ? undefined : findAgent(store, agent).id };
      const deadline = clock.now() + seconds * SECOND;
      while (await freeTasks.until(wait, deadline)) {
        // The task is chosen again inside the transaction, where no other waiter can take the same task.
        const task = await store.write((tx) => {
          const next = signal?.aborted ? undefined : freeTasks.next(wait);
          if (next && shouldLease) takeLease(tx, actor, next, CLAIM_SECONDS);
          return next && readSummary(store, next);
        });
        if (task) return task;
      }
      return null;
    },
  };
}
