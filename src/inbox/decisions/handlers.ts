import { loadPatterns } from '../../a2a/model/decisions/patterns.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Handlers } from '../core/handlers.ts';
import { ACKNOWLEDGEMENT, checkAnswer } from '../tasks/answers.ts';
import { asksToConnect, refuseIfAsksToConnect } from '../tasks/introductions.ts';
import { answerEach } from '../tasks/answer-each.ts';
import { decisionAnswer, openDecision } from '../tasks/decisions.ts';
import { requireNoPendingAnswer } from '../tasks/pending-answers.ts';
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
        requireNoPendingAnswer(store, task);
        const answer = decisionAnswer(core, actor, task, verdicts, newMatcher());
        const undo = pending.answer(tx, [task], { ...answer, author: 'owner' }, undoable);
        return { ...readSummary(store, requireTask(store, id)), undo, count: 1, outcome: answer.text };
      });
    },

    'tasks.acknowledge'(tasks) {
      if (tasks.ids.length === 1) {
        const task = requireTask(store, tasks.ids[0]!);
        requireSeen(store, task, tasks.seen);
        checkAnswer(task, ACKNOWLEDGEMENT);
        refuseIfAsksToConnect(store, task);
        if (openDecision(store, task))
          throw new IntrayError(
            'unsupported_operation',
            `“${task.subject}” asks for a decision, so it needs an answer.`,
            {
              hint: '`intray decide` gives one.',
            },
          );
      }
      return answerEach(
        core,
        tasks,
        ACKNOWLEDGEMENT,
        (task) => openDecision(store, task) !== undefined || asksToConnect(store, task),
      );
    },
  };
}
