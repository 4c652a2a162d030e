import type { AnswerKind } from './tasks.ts';

/** What each kind of answer is called in a sentence. It is apart from the schemas, which the window does not load. */
export const ANSWER_NOUNS: Record<AnswerKind, string> = {
  reply: 'reply',
  ask: 'question',
  update: 'update',
  decline: 'decline',
};
