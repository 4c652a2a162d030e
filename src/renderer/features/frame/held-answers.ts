import { ANSWER_NOUNS } from '../../../contract/answer-nouns.ts';
import { nameOf, statusLabelOf } from '../../core/task-words.ts';
import type { UiController } from '../../core/ui-controller.ts';
import { isTerminal } from '../../../a2a/model/a2a-types.ts';

/** Corrects "Replied" when the service holds an answer back. The owner has moved on, so the selection stays. */
export function reportHeldAnswers(ui: UiController): void {
  window.intray.listen((event) => {
    if (event.type !== 'answer-held') return;
    const { task, kind } = event;
    const sender = nameOf(task.contact);
    let cause = `${sender} wrote again`;
    if (task.state === 'canceled') cause = `${sender} canceled the task`;
    else if (isTerminal(task.state)) cause = `${sender}’s task ended (${statusLabelOf(task).label})`;
    ui.fail(`${cause}, so your ${ANSWER_NOUNS[kind]} was not sent`, task.id);
  });
}
