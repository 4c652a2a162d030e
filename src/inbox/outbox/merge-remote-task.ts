// Merges a remote agent's copy of a task into the owner's thread. The same part may arrive in the status, the history
// and an artifact, and again on every poll, so parts are deduplicated by fingerprint.
import { hash, randomUUID } from 'node:crypto';
import { LIMITS } from '../../shared/limits.ts';
import { systemMessage } from '../../a2a/model/new-task.ts';
import { nextState } from '../../a2a/model/transitions.ts';
import {
  isTerminal,
  isTerminalOrInterrupted,
  type WirePart,
  type TaskState,
} from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { screen } from '../screening/screen.ts';
import { announceArrival } from '../tasks/announce.ts';
import type { MessageEntry } from '../tasks/changes.ts';
import { screenMessage } from '../tasks/decisions.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { bodyOf, fileNamesOf } from '../tasks/text.ts';
import {
  fingerprintOf,
  type RemoteTask,
  type RemoteMessage,
  withinLimits,
} from '../../a2a/client/remote-task.ts';
import { emptyOutbox, nextInOutbox, type Sent, updateSent } from './rows.ts';
import { storeParts } from '../tasks/files.ts';

/** Beyond these limits, progress messages are dropped. Questions and the final reply are always kept. */
const PROGRESS_LIMITS = { messages: 500, bytes: LIMITS.taskBytes / 2 };
/** Prefixes the fingerprint of content that has arrived since the owner's last message, under any message id. */
const RECENT_PREFIX = '~';

/** What the thread shows when the state changes and no message comes with it. */
const DEFAULT_NOTES: Partial<Record<TaskState, string>> = {
  completed: 'They finished this task, with nothing more to say.',
  failed: 'The task failed on their side, and they gave no reason.',
  rejected: 'They declined this task, and gave no reason.',
  canceled: 'They canceled this task.',
  'input-required': 'They are waiting for more from you.',
  'auth-required': 'They need you to sign in or grant access before they go on.',
};

const PARTIAL_NOTE =
  'Only part of this task could be fetched. Intray keeps trying, and will add any earlier message that is missing.';
const LATE_NOTE =
  'The messages just above were sent before their last answer, and could be fetched only now.';
const FULL_NOTE =
  'This thread is full, so further progress messages are left out. Questions and the reply will be shown.';

/** Once the owner has written again, the remote agent may repeat itself and the repeat is shown. */
export function seenAfterOurMessage(seen: string): string {
  return JSON.stringify(
    (JSON.parse(seen) as string[]).filter((fingerprint) => !fingerprint.startsWith(RECENT_PREFIX)),
  );
}

/** Returns a function that picks a message's parts that are not yet in the thread, and adds them to `seen`. */
function unseenPartsFilter(seen: Set<string>): (message: RemoteMessage) => WirePart[] {
  return ({ id, parts }) => {
    const fingerprinted = parts.map((part) => {
      // A file is hashed directly, since serialising it as JSON first takes several times as long.
      const raw = 'raw' in part ? hash('sha256', part.raw) : undefined;
      const content = fingerprintOf({ ...part, raw, mediaType: undefined });
      return { part, inMessage: fingerprintOf([id, content]), recent: RECENT_PREFIX + content };
    });
    const unseen = fingerprinted.filter(({ inMessage, recent }) => !seen.has(inMessage) && !seen.has(recent));
    for (const { inMessage } of fingerprinted) seen.add(inMessage);
    for (const { recent } of unseen) seen.add(recent);
    return unseen.map(({ part }) => part).filter((part) => !('text' in part) || part.text.trim() !== '');
  };
}

/** Splits a remote task's messages into earlier history, and those that belong to its current status. */
function splitMessages({ state, status, history, artifacts }: RemoteTask): {
  earlier: RemoteMessage[];
  latest: RemoteMessage[];
} {
  // An Intray's status is a shortened copy of a message in its history.
  const inHistory = status && history.findLast(({ id }) => id === status.id || `${id}-status` === status.id);
  // The message of a "submitted" status is only an acknowledgement, so it is not taken as the latest.
  const current = state === 'submitted' ? undefined : (inHistory ?? status);
  return {
    earlier: history.filter((message) => message !== current),
    latest: [...(current ? [current] : []), ...(isTerminalOrInterrupted(state) ? artifacts : [])],
  };
}

function entryWith(tx: Transaction, task: TaskRow, given: WirePart[]): MessageEntry {
  const parts = storeParts(tx, withinLimits(given));
  return {
    side: 'them',
    message: {
      messageId: randomUUID(),
      contextId: task.contextId,
      taskId: task.id,
      role: 'ROLE_AGENT',
      parts,
    },
    findings: screenMessage(parts, bodyOf(parts), fileNamesOf(parts)),
  };
}

/** Adds a note to the thread and notifies the owner. The note may quote the remote agent, so it is screened. */
export function alertOwner(tx: Transaction, core: TaskCore, task: TaskRow, note: string): TaskRow {
  const flags = { unread: 1, flagged: screen(note, []).length > 0 ? 1 : task.flagged } as const;
  tx.afterCommit(() => announceArrival(core, task));
  return core.changes.change(tx, task, { entry: { side: 'note', note }, flags });
}

const hasRoom = (task: TaskRow): boolean =>
  task.messages < PROGRESS_LIMITS.messages && task.bytes < PROGRESS_LIMITS.bytes;

/** Whether the thread may lack messages from before the latest ones, which are all that this copy has. */
export function mayLackEarlier({ task, row }: Sent, { history: [oldest] }: RemoteTask): boolean {
  const seen = new Set(JSON.parse(row.seen) as string[]);
  const size = seen.size;
  if (oldest) unseenPartsFilter(seen)(oldest);
  return hasRoom(task) && (!oldest || seen.size > size);
}

/** Adds a note to the thread, unless it is there already. */
export function noteOnce(tx: Transaction, core: TaskCore, task: TaskRow, note: string): TaskRow {
  const isNoted = tx.sql('SELECT 1 FROM entries WHERE taskSeq = ? AND note = ?').get(task.seq, note);
  return isNoted ? task : core.changes.change(tx, task, { entry: { side: 'note', note } });
}

export function mergeRemoteTask(tx: Transaction, core: TaskCore, sent: Sent, remoteTask: RemoteTask): void {
  const { store, changes } = core;
  const { row } = sent;
  let { task } = sent;
  const seen = new Set(JSON.parse(row.seen) as string[]);
  const unseenParts = unseenPartsFilter(seen);
  const hadMessages = task.messages;
  const { earlier, latest } = splitMessages(remoteTask);

  for (const message of earlier) {
    const parts = hasRoom(task) ? unseenParts(message) : [];
    if (parts.length > 0) task = changes.change(tx, task, { entry: entryWith(tx, task, parts) });
  }
  if (row.isPartial && isTerminalOrInterrupted(task.state) && task.messages > hadMessages)
    task = alertOwner(tx, core, task, LATE_NOTE);
  if (!hasRoom(task) && earlier.length > 0) task = noteOnce(tx, core, task, FULL_NOTE);

  // A relay's replica, or a server that has not yet acted on the owner's answer, still shows the answered question.
  const isStale = remoteTask.fingerprint === row.answeredStatus;
  const hasUnsent = nextInOutbox(store, task.seq) !== undefined;
  const isBehind = isStale || (hasUnsent && !isTerminal(remoteTask.state));
  const state = isBehind ? task.state : nextState(task.state, { reported: remoteTask.state });
  const isEnding =
    isTerminalOrInterrupted(state) && (state !== task.state || remoteTask.fingerprint !== row.lastStatus);
  const parts = isEnding || hasRoom(task) ? latest.flatMap(unseenParts) : [];
  const entry = parts.length > 0 ? entryWith(tx, task, parts) : undefined;

  if (state !== task.state) {
    const note = DEFAULT_NOTES[state];
    task = changes.change(tx, task, {
      to: { state, status: systemMessage(task, state, `The other agent reports this task as ${state}.`) },
      entry: entry ?? (note === undefined ? undefined : { side: 'note', note }),
      flags: isTerminalOrInterrupted(state) ? { unread: 1 } : {},
    });
  } else if (entry) task = changes.change(tx, task, { entry });
  if (isTerminalOrInterrupted(state) && (entry || state !== sent.task.state))
    tx.afterCommit(() => announceArrival(core, task));

  if (isTerminal(task.state) && emptyOutbox(tx, task.seq) > 0)
    task = alertOwner(tx, core, task, 'The task ended before your last message could be delivered.');
  // A copy that was fetched with no history says nothing of what is missing.
  const isPartial =
    remoteTask.isPartial ||
    (row.isPartial === 1 && remoteTask.historyLength === 0 && !isTerminal(remoteTask.state));
  if (isPartial && isTerminalOrInterrupted(task.state)) noteOnce(tx, core, task, PARTIAL_NOTE);
  updateSent(tx, task.seq, {
    lastStatus: remoteTask.fingerprint,
    isPartial: isPartial ? 1 : 0,
    seen: isTerminal(task.state) && !row.cancelWanted && !isPartial ? '[]' : JSON.stringify([...seen]),
  });
}
