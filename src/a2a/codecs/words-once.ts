// Clients of A2A 0.3, such as Mastra and ADK, join a task's artifact and its status, so a reply goes in the artifact alone.
import { A2A_STATES, type AnyPart, type TaskStatus, type TaskUpdate } from '../model/a2a-types.ts';

const hasWords = (parts: AnyPart[]): boolean => parts.some((part) => 'text' in part && part.text !== '');

/** A completed status loses its words if the reply has them. One that only points to a file keeps them. */
export function statusBeside(reply: AnyPart[], status: TaskStatus): TaskStatus {
  return status.state === A2A_STATES.completed && hasWords(reply)
    ? { ...status, message: { ...status.message, parts: [] } }
    : status;
}

/** What a reply adds to the pieces that led up to it, or null if it must replace them. */
function remainderOf([first, ...others]: AnyPart[], pieces: string): AnyPart[] | null {
  if (pieces === '' || !first || !('text' in first)) return null;
  // A responder's reply is trimmed, and its pieces are not.
  const shown = [pieces, pieces.trimStart(), pieces.trim()].find(
    (text) => text && first.text.startsWith(text),
  );
  return shown === undefined ? null : [{ ...first, text: first.text.slice(shown.length) }, ...others];
}

/** Rewrites the updates of one stream, so that a reader who prints each one prints no word twice. */
export function wordsOnce(): (update: TaskUpdate) => TaskUpdate {
  let pieces = '';
  let reply: AnyPart[] = [];
  return (update) => {
    if ('statusUpdate' in update) {
      const status = statusBeside(reply, update.statusUpdate.status);
      return status === update.statusUpdate.status
        ? update
        : { statusUpdate: { ...update.statusUpdate, status } };
    }
    const { artifact, append, lastChunk } = update.artifactUpdate;
    if (!lastChunk) {
      pieces =
        (append ? pieces : '') + artifact.parts.map((part) => ('text' in part ? part.text : '')).join('');
      return update;
    }
    reply = artifact.parts;
    const parts = remainderOf(reply, pieces);
    pieces = '';
    return parts
      ? { artifactUpdate: { ...update.artifactUpdate, artifact: { ...artifact, parts }, append: true } }
      : update;
  };
}
