// How a local request may be answered, and by whom.
import type { Verdict } from '../../a2a/model/decisions/model.ts';
import type { Actor } from '../../contract/api.ts';
import { isLocal } from '../../contract/is-local.ts';
import type { LocalKind } from '../../contract/tasks.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Answer } from './answers.ts';
import type { TaskRow } from './rows.ts';

export function localKindOf({ sql }: Reader, task: TaskRow): LocalKind | undefined {
  if (!isLocal(task)) return undefined;
  return sql<LocalKind>('SELECT kind FROM localRequests WHERE taskSeq = ?').pluck().get(task.seq);
}

/** The agent that asks may have a shell, and so the owner's token. That token therefore cannot let it use a tool. */
export function requireMayDecide(
  store: Reader,
  actor: Actor,
  task: TaskRow,
  verdicts: readonly Verdict[],
): void {
  if (localKindOf(store, task) !== 'hook' || (actor.kind === 'owner' && actor.mayAcceptHooks)) return;
  if (verdicts.some(({ type }) => type !== 'reject'))
    throw new IntrayError(
      'forbidden',
      "A host's permission request is accepted only in Intray's window, or on a device that you gave that right.",
      {
        hint: '`intray decide --reject` refuses it.',
      },
    );
}

/** Words such as "not yet", or data in the shape of a verdict, must never pass for a yes. */
export function checkLocalAnswer(store: Reader, task: TaskRow, { kind, decided, files }: Answer): void {
  const local = localKindOf(store, task);
  if (!local || decided || kind === 'decline') return;
  const takesWords = local === 'question' || local === 'notice';
  if (kind === 'reply' && takesWords && files.length === 0) return;
  throw new IntrayError(
    local === 'hook' ? 'forbidden' : 'unsupported_operation',
    `“${task.subject}” comes from an agent on this computer, and takes only ${takesWords ? 'a reply in words' : 'a decision'}.`,
    { hint: '`intray show` says how to answer it.' },
  );
}
