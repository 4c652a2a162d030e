// A status has only the words of the message that it stands for, and may add others, such as an offered key.
import type { AnyPart, Message } from './a2a-types.ts';

export function standsFor(status: Message<AnyPart>, { messageId }: Message<AnyPart>): boolean {
  return status.messageId === messageId || status.messageId === `${messageId}-status`;
}

/** The parts of the whole message, and then whatever its status adds. */
export function withStatusParts(whole: AnyPart[], status: Message<AnyPart>): AnyPart[] {
  // The status of a message with no words begins with a sentence that points to its attachments.
  const repeated = Math.max(whole.filter((part) => 'text' in part).length, 1);
  return [...whole, ...status.parts.filter((part) => 'text' in part).slice(repeated)];
}
