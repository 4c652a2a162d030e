// Sentences that the window and the command both say.
const tasks = (count: number, kind: string): string => `${count} ${kind} ${count === 1 ? 'task' : 'tasks'}`;

/** What runs after a restore's pauses have ended. */
export function pausesText(paused: { respondersPaused: boolean; webhooksPaused: boolean }): string {
  if (paused.respondersPaused && paused.webhooksPaused)
    return 'Responders, webhooks and the outbox stay paused, as you had set them.';
  if (paused.respondersPaused)
    return 'Webhooks and the outbox are running. Responders stay paused, as you had set them.';
  if (paused.webhooksPaused)
    return 'Responders are running. Webhooks and the outbox stay paused, as you had set them.';
  return 'Responders, webhooks and the outbox are running.';
}

export const RESUME_HINT = 'If this is the inbox to keep, run `intray resume`.';

export function resumedText(recovered: number): string {
  const back =
    recovered === 0 ? '' : `, and has brought ${tasks(recovered, 'recent')} up to date from the relay`;
  return `This inbox has its address again${back}.`;
}

/** What lower day limits would do at once; null if nothing. */
export function dayLimitWarning({ failed, erased }: { failed: number; erased: number }): string | null {
  const effects = [
    ...(failed > 0 ? [`fails ${tasks(failed, 'open')}`] : []),
    ...(erased > 0 ? [`erases ${tasks(erased, 'finished')}`] : []),
  ];
  return effects.length === 0 ? null : `This ${effects.join(' and ')} now, and cannot be undone.`;
}

export function forgetWarning(openTasks: number, hasKey: boolean): string {
  const open = `You have ${tasks(openTasks, 'open')} at this address.`;
  return hasKey ? `${open} Without its key, Intray can no longer send there or collect answers.` : open;
}

export const RESPONDER_REMOVAL_WARNING =
  'Its runs stop, and its instructions, limits and key are erased. Its drafts stay.';

export const OUT_OF_REACH =
  'Webhooks and responders go on without the mail that it may hold. Nothing expires until it is back, or you leave it.';

export const NOTES_WARNING = 'Any caller of this agent may learn what is in its notes.';

/** A name that a stranger gave never stands without its mark. */
export function senderName({ name, statedName }: { name: string; statedName?: string }): string {
  return statedName === undefined ? name : `Unverified: ${statedName}`;
}

/** One short line, without the characters that could reorder or hide part of it. */
export function shortLine(text: string, length: number): string {
  const characters = Array.from(text.replaceAll(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim());
  return characters.slice(0, length).join('') + (characters.length > length ? '…' : '');
}

export const SHUT_OUT = 'The sender has no key that works, and cannot collect an answer until they have one.';
