// Shows a task at its private link: the messages, the state, and what the visitor can do next.
import {
  isTerminal,
  PARTIAL_HISTORY,
  type Task,
  type TaskState,
  type WirePart,
  stateOf,
} from '../../../model/a2a-types.ts';
import { answerParts, decisionIn } from '../../../model/decisions/decision.ts';
import { byId } from './dom.ts';
import { formIn, messageNodes, messagesOf } from './messages.ts';
import { questionForm } from './question-form.ts';

const { name, open } = document.body.dataset;
const isOpen = open !== undefined;
const ownerName = name || 'The owner';
const plainTitle = document.title;

const STATE_TEXTS: Record<TaskState, string> = {
  submitted: `Delivered. ${ownerName} may take hours or days to answer.`,
  working: `${ownerName} is working on it.`,
  'input-required': `${ownerName} is waiting for your answer.`,
  'auth-required': `${ownerName} is waiting for your answer.`,
  completed: 'Answered.',
  rejected: 'Declined.',
  canceled: 'You withdrew this request.',
  failed: 'This request ended with no answer.',
};
/** For a tab in the background. */
const TITLES: Partial<Record<TaskState, string>> = { completed: 'Answered', 'input-required': 'A question' };

/** The id of the message whose form is on the page. */
let formMessageId: string | undefined;

export function showState(text: string, state = ''): void {
  const line = byId('state');
  if (line.textContent !== text) line.textContent = text;
  line.dataset.state = state;
}

export const showStateOf = (task: Task): void => showState(STATE_TEXTS[stateOf(task)], stateOf(task));

/** Clears the page, for a private link or, with none, for a first message. */
export function showLink(link: string | null): void {
  const isFront = link === null;
  document.body.classList.toggle('talking', !isFront);
  document.title = plainTitle;
  byId('conversation').hidden = byId('keep').hidden = isFront;
  byId('keep').querySelector('pre')!.textContent = link;
  byId('composer').hidden = !isFront || !isOpen;
  byId('name-row').hidden = byId('promise').hidden = !isFront;
  byId('composer-title').textContent = 'Write a message';
  byId('more').hidden = byId('partial').hidden = true;
  byId('messages').replaceChildren();
  byId('question').replaceChildren();
  formMessageId = undefined;
  showState('Loading…');
}

export function showTask(task: Task, answer: (parts: WirePart[], questionId: string) => Promise<void>): void {
  const state = stateOf(task);
  const isOver = isTerminal(state);
  const { messageId, parts } = task.status.message;
  const question = state === 'input-required' ? formIn(parts) : undefined;
  byId('messages').replaceChildren(...messageNodes(messagesOf(task), ownerName));
  byId('partial').hidden = !task.metadata?.[PARTIAL_HISTORY];
  showStateOf(task);
  document.title = TITLES[state] ? `${TITLES[state]} · ${plainTitle}` : plainTitle;

  if (!question) byId('question').replaceChildren();
  else if (messageId !== formMessageId)
    byId('question').replaceChildren(
      questionForm(question, (verdict) =>
        answer(answerParts(decisionIn(parts)!, [verdict]) as WirePart[], messageId),
      ),
    );
  formMessageId = question && messageId;

  const asking = question ? 'Or answer in your own words' : 'Your answer';
  byId('composer-title').textContent = isOver
    ? 'Write again'
    : state === 'input-required'
      ? asking
      : 'Add a message';
  // Words that were being written when the task ended stay in sight.
  byId('composer').hidden = isOver && !isOpen && byId<HTMLTextAreaElement>('message').value === '';
  byId('promise').hidden = !isOver;
  byId('more').hidden = isOver;
}
