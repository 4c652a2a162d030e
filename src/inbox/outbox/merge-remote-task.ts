// Brings what another agent says into the thread. The same words come by status, history and artifact, and on every poll.
import { hash, randomUUID } from 'node:crypto';
import { LIMITS } from '../../shared/limits.ts';
import { systemMessage } from '../../a2a/model/new-task.ts';
import { nextState } from '../../a2a/model/transitions.ts';
import { isTerminal, isTerminalOrInterrupted, type Part, type TaskState } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { screen } from '../screening/screen.ts';
import { announceArrival } from '../tasks/announce.ts';
import type { MessageEntry } from '../tasks/changes.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { bodyOf, fileNamesOf } from '../tasks/text.ts';
import {
  fingerprintOf,
  type RemoteTask,
  type RemoteMessage,
  withinLimits,
} from '../../a2a/client/remote-task.ts';
import { emptyOutbox, nextInOutbox, type Sent, updateSent } from './rows.ts';

/** Past these an agent's progress is no longer kept. Its questions and its reply always are. */
const PROGRESS = { messages: 500, bytes: LIMITS.taskBytes / 2 };
/** Marks what was said since the owner's last message, in any form. */
const THIS_TURN = '~';

const WORDLESS: Partial<Record<TaskState, string>> = {
  completed: 'They finished this task, with nothing more to say.',
  failed: 'The task failed on their side, and they gave no reason.',
  rejected: 'They declined this task, and gave no reason.',
  canceled: 'They canceled this task.',
  'input-required': 'They are waiting for more from you.',
  'auth-required': 'They need you to sign in or grant access before they go on.',
};

/** After the owner has written, the same words from the agent are news again. */
export function seenAfterOurMessage(seen: string): string {
  return JSON.stringify((JSON.parse(seen) as string[]).filter((mark) => !mark.startsWith(THIS_TURN)));
}

/** Returns the function that gives the parts which are not yet in the thread, and counts them as seen. */
function newsFilter(seen: Set<string>): (said: RemoteMessage) => Part[] {
  return ({ id, parts }) => {
    const marked = parts.map((part) => {
      // A file is hashed where it lies, since writing it as JSON first takes several times as long.
      const raw = 'raw' in part ? hash('sha256', part.raw) : undefined;
      const content = fingerprintOf({ ...part, raw, mediaType: undefined });
      return { part, flags: [fingerprintOf([id, content]), THIS_TURN + content] };
    });
    const news = marked.filter(({ flags }) => !flags.some((mark) => seen.has(mark)));
    for (const { flags } of marked) seen.add(flags[0] ?? '');
    for (const { flags } of news) seen.add(flags[1] ?? '');
    return news.map(({ part }) => part).filter((part) => !('text' in part) || part.text.trim() !== '');
  };
}

/** Splits a report into what led up to its status, and what the status itself comes with. */
function arrange({ state, status, history, artifacts }: RemoteTask): {
  earlier: RemoteMessage[];
  latest: RemoteMessage[];
} {
  // An Intray's status is a shortened copy of a message in its history.
  const inHistory = status && history.findLast(({ id }) => id === status.id || `${id}-status` === status.id);
  // What comes with "submitted" is a receipt.
  const current = state === 'submitted' ? undefined : (inHistory ?? status);
  return {
    earlier: history.filter((said) => said !== current),
    latest: [...(current ? [current] : []), ...(isTerminalOrInterrupted(state) ? artifacts : [])],
  };
}

function entryWith(task: TaskRow, given: Part[]): MessageEntry {
  const parts = withinLimits(given);
  return {
    side: 'them',
    message: {
      messageId: randomUUID(),
      contextId: task.contextId,
      taskId: task.id,
      role: 'ROLE_AGENT',
      parts,
    },
    findings: screen(bodyOf(parts), fileNamesOf(parts)),
  };
}

/** A note that the owner should come and read. It may quote the other agent, so it is screened like their messages. */
export function alertOwner(tx: Transaction, core: TaskCore, task: TaskRow, note: string): TaskRow {
  const flags = { unread: 1, flagged: screen(note, []).length > 0 ? 1 : task.flagged } as const;
  tx.afterCommit(() => announceArrival(core, task));
  return core.changes.change(tx, task, { entry: { side: 'note', note }, flags });
}

/** From inside `store.write`. */
export function mergeRemoteTask(tx: Transaction, core: TaskCore, sent: Sent, report: RemoteTask): void {
  const { store, changes } = core;
  const { row } = sent;
  let { task } = sent;
  const seen = new Set(JSON.parse(row.seen) as string[]);
  const newsIn = newsFilter(seen);
  const hasRoom = (): boolean => task.messages < PROGRESS.messages && task.bytes < PROGRESS.bytes;
  const { earlier, latest } = arrange(report);

  for (const said of earlier) {
    const parts = hasRoom() ? newsIn(said) : [];
    if (parts.length > 0) task = changes.change(tx, task, { entry: entryWith(task, parts) });
  }

  // A relay's copy, or a server that has not yet acted on the answer, still shows the question.
  const isStale = report.fingerprint === row.answeredStatus;
  const hasUnsent = nextInOutbox(store, task.seq) !== undefined;
  const isBehind = isStale || (hasUnsent && !isTerminal(report.state));
  const state = isBehind ? task.state : nextState(task.state, { reported: report.state });
  const isEnding =
    isTerminalOrInterrupted(state) && (state !== task.state || report.fingerprint !== row.lastStatus);
  const parts = isEnding || hasRoom() ? latest.flatMap(newsIn) : [];
  const entry = parts.length > 0 ? entryWith(task, parts) : undefined;

  if (state !== task.state) {
    const note = WORDLESS[state];
    task = changes.change(tx, task, {
      to: { state, status: systemMessage(task, state, `The other agent reports this task as ${state}.`) },
      entry: entry ?? (note === undefined ? undefined : { side: 'note', note }),
      flags: isTerminalOrInterrupted(state) ? { unread: 1 } : {},
    });
  } else if (entry) task = changes.change(tx, task, { entry });
  if (isTerminalOrInterrupted(state) && (entry || state !== sent.task.state))
    tx.afterCommit(() => announceArrival(core, task));

  if (isTerminal(task.state) && emptyOutbox(tx, task.seq) > 0)
    alertOwner(tx, core, task, 'The task ended before your last message could be delivered.');
  updateSent(tx, task.seq, {
    lastStatus: report.fingerprint,
    seen: isTerminal(task.state) && !row.cancelWanted ? '[]' : JSON.stringify([...seen]),
  });
}
