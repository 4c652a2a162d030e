import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { loadPatterns } from '../../a2a/model/decisions/patterns.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Handlers } from '../core/handlers.ts';
import { newUndoToken } from '../core/undo.ts';
import { ACKNOWLEDGEMENT, checkAnswer } from '../tasks/answers.ts';
import { forEachSeen } from '../tasks/bulk.ts';
import { decisionAnswer, openDecision } from '../tasks/decisions.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import { requireTask } from '../tasks/rows.ts';
import { requireSeen } from '../tasks/seen.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { readSummary } from '../tasks/views.ts';

export function decisionHandlers(core: TaskCore): Handlers<'decisions.decide' | 'tasks.acknowledge'> {
  const { store, pending } = core;
  return {
    async 'decisions.decide'({ id, verdicts, seen, undoable }, { actor }) {
      const newMatcher = await loadPatterns();
      return store.write((tx) => {
        const task = requireTask(store, id);
        requireSeen(store, task, seen);
        if (isBeingAnswered(store, task))
          throw new IntrayError('conflict', 'An answer to this task is already on its way.');
        const answer = decisionAnswer(core, actor, task, verdicts, newMatcher());
        const undo = pending.answer(tx, [task], { ...answer, author: 'owner' }, undoable);
        return { ...readSummary(store, requireTask(store, id)), undo, count: 1, outcome: answer.text };
      });
    },

    async 'tasks.acknowledge'({ undoable, ...tasks }) {
      if (tasks.ids.length === 1) {
        const task = requireTask(store, tasks.ids[0]!);
        requireSeen(store, task, tasks.seen);
        checkAnswer(task, ACKNOWLEDGEMENT);
        if (openDecision(store, task))
          throw new IntrayError(
            'unsupported_operation',
            `“${task.subject}” asks for a decision, so it needs an answer.`,
            {
              hint: '`intray decide` gives one.',
            },
          );
      }
      const token = newUndoToken();
      const result = await forEachSeen(store, tasks, (tx, task) => {
        const isOpen =
          !isTerminal(task.state) && task.direction !== 'outgoing' && !isBeingAnswered(store, task);
        if (!isOpen || openDecision(store, task)) return false;
        pending.answer(tx, [task], ACKNOWLEDGEMENT, undoable, token);
        return true;
      });
      return { ...result, undo: undoable && result.count > 0 ? token : null };
    },
  };
}
