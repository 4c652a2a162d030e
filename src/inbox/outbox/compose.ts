// What the owner, or a local agent, puts in the outbox.
import { randomUUID } from 'node:crypto';
import type { Actor, ParsedInput } from '../../contract/api.ts';
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { defaultContextId } from '../../a2a/model/new-task.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Content } from '../../contract/tasks.ts';
import { nextState } from '../../a2a/model/transitions.ts';
import { isTerminal, type Message } from '../../a2a/model/a2a-types.ts';
import { requireRight, whyReviewIsNeeded } from '../tasks/rights.ts';
import { countTurn } from '../tasks/turns.ts';
import { findAgent } from '../directory/agents.ts';
import { connectionThrough } from '../directory/connections.ts';
import { contactById, insertContact } from '../directory/contacts.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Store, Transaction } from '../../sqlite/store.ts';
import { type Answer, partsOf } from '../tasks/answers.ts';
import { alreadyFinished } from '../tasks/changes.ts';
import { bodyOf, subjectOf } from '../tasks/text.ts';
import { weigh } from '../tasks/files.ts';
import { requireTask, type TaskRow } from '../tasks/rows.ts';
import { heldByIntroduction, Waiting } from './awaiting-introduction.ts';
import { passesGuard } from '../../a2a/client/address.ts';
import type { Recipient } from './recipients.ts';
import {
  NO_PROBLEM,
  insertRemote,
  remoteAt,
  remoteById,
  type RemoteRow,
  type Sent,
  sentBySeq,
  type SentRow,
  TYPED,
  updateSent,
} from './rows.ts';

export function requireSent(store: Store, id: string): Sent {
  const task = requireTask(store, id);
  const sent = sentBySeq(store, task.seq);
  if (!sent) throw new IntrayError('unsupported_operation', `Task ${task.id} was sent to you, not by you.`);
  return sent;
}

function ownMessage(task: Pick<TaskRow, 'id' | 'contextId'>, content: Content): Message {
  return {
    messageId: randomUUID(),
    contextId: task.contextId,
    taskId: task.id,
    role: 'ROLE_USER',
    parts: partsOf(content),
  };
}

function firstMessageOf(
  task: Pick<TaskRow, 'id' | 'contextId'>,
  input: ParsedInput<'outbound.send'>,
): Message {
  const message = ownMessage(task, input);
  const subject = subjectOf({ subject: input.subject ?? '' }, message.parts, bodyOf(message.parts));
  return { ...message, metadata: { subject } };
}

function queueLatestEntry(tx: Transaction, task: TaskRow): void {
  tx.sql(
    'INSERT INTO outbox (taskSeq, entrySeq) SELECT taskSeq, max(seq) FROM entries WHERE taskSeq = ?',
  ).run(task.seq);
}

/** Returns whether the actor may reach the address even if it is private. Throws if it plainly is, and they may not. */
export function checkAddress(actor: Actor, address: string, known: RemoteRow | undefined): boolean {
  if ((actor.kind === 'owner' && !actor.device) || (known?.isOwnerEntered && known.usedAt)) return true;
  if (passesGuard(address)) return false;
  const rule =
    actor.kind === 'owner'
      ? 'A paired device can write to it only after you have, on the computer that runs Intray.'
      : 'A local agent can write to it only after the owner has.';
  throw new IntrayError('forbidden', `${address} is not a public HTTPS address. ${rule}`, {
    field: 'address',
  });
}

/** A local agent may add an address, but changes nothing about one that is known. */
function rememberRemote(
  tx: Transaction,
  { store, clock, ownerEvents }: TaskCore,
  { address, given, remote }: Recipient,
  agentId: string,
  actor: Actor,
): RemoteRow {
  const isOwner = actor.kind === 'owner';
  const known = remote ?? remoteAt(store, address, agentId);
  const typed = checkAddress(actor, address, known) ? TYPED.onComputer : isOwner ? TYPED.onDevice : 0;
  if (known && !isOwner) return known;
  // A contact's address may be of their own choosing, so writing to it does not lift the guard.
  if (known && connectionThrough(store, known.id)) {
    tx.sql('UPDATE remotes SET usedAt = ? WHERE id = ?').run(clock.now(), known.id);
    return known;
  }
  tx.afterCommit(() => ownerEvents.changed('contacts'));
  const id = known?.id ?? insertRemote(tx, address);
  tx.sql(
    'UPDATE remotes SET typed = :typed, usedAt = :now, given = :given, cardAt = iif(given = :given, cardAt, 0) WHERE id = :id',
  ).run({ id, given, typed, now: clock.now() });
  return remoteById(tx, id);
}

function contactFor(
  tx: Transaction,
  { store, clock }: TaskCore,
  agentId: string,
  { id: remoteId, address }: RemoteRow,
): string {
  const known = store
    .sql<{ id: string; agentId: string; name: string }>(
      `SELECT * FROM contacts WHERE kind = 'remote' AND address = ?`,
    )
    .all(address);
  const own = known.find((contact) => contact.agentId === agentId);
  if (own) return own.id;
  const connection = connectionThrough(store, remoteId);
  const person = connection?.holdsAddress ? contactById(store, connection.contactId) : undefined;
  const name = (person ?? known[0])?.name ?? new URL(address).host;
  const { id } = insertContact(tx, { agentId, kind: 'remote', name, address, createdAt: clock.now() });
  if (person) tx.sql('UPDATE contacts SET joinedTo = ? WHERE id = ?').run(person.id, id);
  return id;
}

export function composeTask(
  tx: Transaction,
  core: TaskCore,
  input: ParsedInput<'outbound.send'>,
  target: Recipient,
  actor: Actor,
): TaskRow {
  const { store, clock, changes } = core;
  const isOwner = actor.kind === 'owner';
  if (!isOwner && input.thread !== undefined) requireRight(store, requireTask(store, input.thread), 'read');
  const earlier = input.thread === undefined ? undefined : requireSent(store, input.thread);
  if (earlier && earlier.remote.address !== target.address)
    throw new IntrayError(
      'invalid_params',
      `That thread is with ${earlier.remote.address}, not with this address.`,
      {
        field: 'thread',
      },
    );
  const agent = findAgent(store, earlier?.task.agentId ?? input.agent ?? target.agentId);
  if (!isOwner && agent.grant === 'none')
    throw new IntrayError('forbidden', `The owner has not let local agents write from ${agent.slug}.`);

  const remote = rememberRemote(tx, core, target, agent.id, actor);
  const id = randomUUID();
  const contextId = earlier?.task.contextId ?? defaultContextId(id);
  const task = changes.create(tx, {
    id,
    contextId,
    namedContext: earlier ? 1 : 0,
    agentId: agent.id,
    contactId: contactFor(tx, core, agent.id, remote),
    createdAt: clock.now(),
    direction: 'outgoing',
    filing: 'sent',
    entry: {
      side: 'us',
      message: firstMessageOf({ id, contextId }, input),
      author: isOwner ? 'owner' : actor.name,
    },
  });
  const maySend = isOwner || !whyReviewIsNeeded(store, task);
  if (maySend && !isOwner) countTurn(tx, task);
  tx.sql('INSERT INTO sentTasks (taskSeq, remoteId, key, state, nextAttemptAt) VALUES (?, ?, ?, ?, ?)').run(
    task.seq,
    remote.id,
    target.key ?? null,
    maySend ? 'queued' : 'review',
    maySend ? clock.now() : null,
  );
  const held = heldByIntroduction(store, requireSent(store, id));
  if (held && !(held instanceof Waiting))
    throw new IntrayError('conflict', held.message, {
      field: 'address',
      hint: '`intray contacts add NAME` asks them to connect.',
    });
  queueLatestEntry(tx, task);
  // A stored key is replaced only once the new one has worked: see `adoptKey`.
  if (isOwner)
    tx.sql('UPDATE remotes SET key = coalesce(key, ?) WHERE id = ?').run(target.key ?? null, remote.id);
  if (isOwner && target.key !== undefined) updateSent(tx, task.seq, { isKeyNew: 1 });
  return maySend ? task : changes.change(tx, task, { flags: { unread: 1 } });
}

/** Throws if the task cannot take this follow-up. */
export function followUpMessage({ task, row }: Sent, content: Content): Message {
  if (isTerminal(task.state)) throw alreadyFinished(task, 'Send a new task in its thread instead.');
  if (row.state === 'review')
    throw new IntrayError(
      'conflict',
      `Task ${task.id} has not been sent yet. It must be approved or canceled first.`,
    );
  const message = ownMessage(task, content);
  if (task.messages >= LIMITS.messagesPerTask || task.bytes + weigh(message) > LIMITS.taskBytes)
    throw new IntrayError(
      'too_large',
      `A task holds at most ${LIMITS.messagesPerTask} messages or ${formatBytes(LIMITS.taskBytes)}. Send a new one in its thread.`,
    );
  return message;
}

export function composeFollowUp(
  tx: Transaction,
  { clock, changes }: TaskCore,
  sent: Sent,
  content: Omit<Answer, 'kind'>,
): TaskRow {
  const { task, row } = sent;
  const { author, approvedBy } = content;
  const message = followUpMessage(sent, content);
  const state = nextState(task.state, 'follow-up');
  const changed = changes.change(tx, task, {
    to: state === 'working' ? undefined : { state, status: null },
    entry: { side: 'us', message, preview: content.decided && content.text, author, approvedBy },
    flags: { hasDraft: 0 },
  });
  queueLatestEntry(tx, task);
  updateSent(tx, task.seq, dueAgain(row, clock.now()));
  return changed;
}

/** Makes the task due now, or when the remote agent's Retry-After has passed. */
export function dueAgain({ notBefore, problem }: SentRow, now: number): Partial<SentRow> {
  const isWaiting = notBefore > now;
  return {
    ...NO_PROBLEM,
    ...(isWaiting && { notBefore, problem }),
    state: 'queued',
    nextAttemptAt: Math.max(notBefore, now),
  };
}
