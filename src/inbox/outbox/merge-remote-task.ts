// Merges a remote agent's copy of a task into the owner's thread.
import { randomUUID } from 'node:crypto';
import { LIMITS } from '../../shared/limits.ts';
import { systemMessage } from '../../a2a/model/new-task.ts';
import { nextState } from '../../a2a/model/transitions.ts';
import { isTerminal, isTerminalOrInterrupted, type TaskState } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { announceArrival } from '../tasks/announce.ts';
import type { MessageEntry } from '../tasks/entries.ts';
import { screenMessage } from '../tasks/screen-message.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { bodyOf, fileNamesOf } from '../tasks/text.ts';
import {
  type RemoteTask,
  type RemoteMessage,
  type RemotePart,
  joinMessages,
} from '../../a2a/client/remote-task.ts';
import { mayBeToken } from '../../a2a/client/fragments.ts';
import { cardOf, emptyOutbox, nextInOutbox, type Sent, updateSent } from './rows.ts';
import { storedParts } from './reply-parts.ts';
import { type NewPart, readSeenParts, type SeenParts } from './seen-parts.ts';
import { alertOwner, noteOnce, noteOutOfOffice } from './thread-notes.ts';

/** Beyond these limits, progress messages are dropped. Questions and the final reply are always kept. */
const PROGRESS_LIMITS = { messages: 500, bytes: LIMITS.taskBytes / 2 };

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

/** Splits a remote task's messages into earlier history, and the one that goes with its current status. */
function splitMessages(
  { remote, row }: Sent,
  remoteTask: RemoteTask,
): { earlier: RemoteMessage[]; current?: RemoteMessage } {
  const { state, status, history } = remoteTask;
  // The message of a "submitted" status is only an acknowledgement.
  const shown = state === 'submitted' ? undefined : status;
  if (cardOf(remote)?.isIntray) {
    // An Intray sends no tokens, and its status is a shortened copy of a message in its history.
    const current =
      shown && (history.findLast(({ id }) => id === shown.id || `${id}-status` === shown.id) ?? shown);
    if (history.length === 0 && remoteTask.fingerprint === row.lastStatus) return { earlier: [] };
    return { earlier: history.filter((message) => !message.isOurs && message !== current), current };
  }
  const { messages, isInRun } = joinMessages({ ...remoteTask, status: shown });
  const isLastTheirs = shown !== undefined || history.at(-1)?.isOurs === false;
  const last = isLastTheirs ? messages.pop() : undefined;
  // A text that comes token by token is shown once it is whole.
  const isUnfinished = last && !isTerminalOrInterrupted(state) && (isInRun || mayBeToken(last));
  return { earlier: messages, current: isUnfinished ? undefined : last };
}

function entryWith(tx: Transaction, task: TaskRow, given: RemotePart[]): MessageEntry {
  const parts = storedParts(tx, given);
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

const hasRoom = (task: TaskRow): boolean =>
  task.messages < PROGRESS_LIMITS.messages && task.bytes < PROGRESS_LIMITS.bytes;

/** Whether the thread may lack messages from before the latest ones, which are all that this copy has. */
export function mayLackEarlier({ task, row }: Sent, { history }: RemoteTask): boolean {
  const oldest = history.find(({ isOurs }) => !isOurs);
  const isKnown =
    oldest &&
    oldest.parts.some((part) => !('text' in part) || part.text.trim() !== '') &&
    readSeenParts(row.seen).unseen(oldest).length === 0;
  return hasRoom(task) && !isKnown;
}

/** Agents often give the same content as their status and as an artifact. The artifact is kept, in its place. */
function latestParts(
  seen: SeenParts,
  { state, artifacts }: RemoteTask,
  current: RemoteMessage | undefined,
): NewPart[] {
  const said = current ? seen.unseen(current) : [];
  if (!isTerminalOrInterrupted(state)) return said;
  const made = artifacts.flatMap(({ id, parts }) => seen.unseen({ id: `artifact ${id}`, parts }));
  const contents = new Set(made.map(({ content }) => content));
  return [...said.filter(({ content }) => !contents.has(content)), ...made];
}

/** A key that the owner already has for the address stays. */
function takeOfferedKey(
  tx: Transaction,
  core: TaskCore,
  { task, remote }: Sent,
  key: string | undefined,
): TaskRow {
  const take = tx.sql('UPDATE remotes SET key = ? WHERE id = ? AND key IS NULL');
  if (key === undefined || take.run(key, remote.id).changes === 0) return task;
  // The first use of the key ends its offer.
  updateSent(tx, task.seq, { key });
  tx.afterCommit(() => core.ownerEvents.changed('contacts'));
  return noteOnce(
    tx,
    core,
    task,
    'They have made you a contact. Intray keeps the key that they gave, and uses it for this address.',
  );
}

export function mergeRemoteTask(tx: Transaction, core: TaskCore, sent: Sent, remoteTask: RemoteTask): void {
  const { store, changes } = core;
  const { row } = sent;
  let task = takeOfferedKey(tx, core, sent, remoteTask.status?.offeredKey);
  task = noteOutOfOffice(tx, core, task, remoteTask.status?.outOfOffice);
  const seen = readSeenParts(row.seen);
  const hadMessages = task.messages;
  const { earlier, current } = splitMessages(sent, remoteTask);

  for (const message of earlier) {
    const parts = hasRoom(task) ? seen.toShow(seen.unseen(message)) : [];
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
  const parts = isEnding || hasRoom(task) ? seen.toShow(latestParts(seen, remoteTask, current)) : [];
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
    (row.isPartial === 1 && remoteTask.history.length === 0 && !isTerminal(remoteTask.state));
  if (isPartial && isTerminalOrInterrupted(task.state)) noteOnce(tx, core, task, PARTIAL_NOTE);
  updateSent(tx, task.seq, {
    lastStatus: remoteTask.fingerprint,
    isPartial: isPartial ? 1 : 0,
    seen: isTerminal(task.state) && !row.cancelWanted && !isPartial ? '[]' : seen.stored(),
  });
}
