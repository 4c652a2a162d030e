import type { AnswerKind } from '../../../contract/tasks.ts';

interface Words {
  name: string;
  action: string;
  prompt: (sender: string) => string;
  done: (sender: string) => string;
}

/** The labels for the four kinds of answer. */
export const KINDS: Record<AnswerKind, Words> = {
  reply: {
    name: 'Reply',
    action: 'Send reply',
    prompt: (sender) => `Reply to ${sender} and finish the task`,
    done: (sender) => `Replied to ${sender}`,
  },
  ask: {
    name: 'Ask',
    action: 'Send question',
    prompt: (sender) => `Ask ${sender} a question`,
    done: (sender) => `Asked ${sender}`,
  },
  update: {
    name: 'Update',
    action: 'Send update',
    prompt: (sender) => `Tell ${sender} how it is going. The task stays open`,
    done: (sender) => `Sent ${sender} an update`,
  },
  decline: {
    name: 'Decline',
    action: 'Decline task',
    prompt: (sender) => `Tell ${sender} why not, if you like`,
    done: (sender) => `Declined ${sender}’s task`,
  },
};
