import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { mediaTypeOf } from '../../shared/media-type.cjs';
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { systemMessage } from '../../a2a/model/new-task.ts';
import { nextState } from '../../a2a/model/transitions.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { AnswerKind, Attachment, Content, DraftSource } from '../../contract/tasks.ts';
import { isTerminal, type Message, type Part, type TaskState } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { alreadyFinished, type Change, type Changes } from './changes.ts';
import { isQuarantined, type TaskRow } from './rows.ts';
import type { FilePart } from '../files/uses.ts';

/** What the owner or a local agent sends to a task's caller: a reply, a question, an update or a decline. */
export interface Answer extends Content {
  kind: AnswerKind;
  /** `owner`, or a local agent's name. */
  author: string;
  approvedBy?: 'owner';
  /** It came from the task's composer, and returns there if it is undone. The name is a stored JSON key. */
  isTyped?: boolean;
  screen?: string;
  draft?: DraftSource;
  /** It is a local agent's message in an outgoing task. */
  isFollowUp?: boolean;
  /** The allowance that the owner gave with their approval. */
  turns?: number;
  /** A responder's reasoning, where the owner shares it. */
  thought?: string;
  /** It answers the decision in that entry. These parts are sent, and `text` only says what they decide. */
  decided?: { entry: number; parts: Part[] };
}

export const ACKNOWLEDGEMENT: Answer = { kind: 'reply', text: 'Acknowledged.', files: [], author: 'owner' };

/** A link whose path ends in a file name also gets that name and its media type. */
function linkPart(url: string): Part {
  const filename = unescape(posix.basename(new URL(url).pathname));
  const mediaType = filename.includes('.') && mediaTypeOf(filename);
  return mediaType ? { url, filename, mediaType } : { url };
}

export function filePartsOf(attachments: readonly Attachment[]): FilePart[] {
  return attachments.map(({ name, mediaType, file, size }) => ({
    filename: name,
    mediaType: mediaType || mediaTypeOf(name) || 'application/octet-stream',
    file,
    size,
  }));
}

/** Turns content into A2A parts. Throws if it is empty or too large to send. */
export function partsOf({
  text,
  files,
  links = [],
  data,
  decided,
}: Content & Pick<Answer, 'decided'>): Part[] {
  if (decided) return decided.parts;
  const fileBytes = files.reduce((sum, file) => sum + file.size, 0);
  const bytes = fileBytes + (data === undefined ? 0 : JSON.stringify(data).length);
  if (bytes > LIMITS.attachmentBytes)
    throw new IntrayError(
      'too_large',
      `The attachments come to ${formatBytes(bytes)}, and the limit is ${formatBytes(LIMITS.attachmentBytes)}. Send a link instead.`,
      { field: 'files' },
    );
  const parts: Part[] = text.trim() === '' ? [] : [{ text }];
  parts.push(...filePartsOf(files), ...links.map(linkPart));
  if (data !== undefined) parts.push({ data, mediaType: 'application/json' });
  if (parts.length === 0)
    throw new IntrayError('invalid_params', 'There is nothing to send. Give some text, a file or data.', {
      field: 'text',
    });
  if (parts.length > LIMITS.parts)
    throw new IntrayError('too_large', `A message holds at most ${LIMITS.parts} parts.`, { field: 'links' });
  return parts;
}

/** Many callers show only the text, so a decline says that it is one. */
function declineText(reason: string): string {
  return reason.trim() === ''
    ? 'This task was declined, and will get no reply.'
    : `This task was declined: ${reason}`;
}

/** Files stay in the history and the artifact; the status says in words that they are there. */
function statusFor(message: Message, state: TaskState): Message {
  const parts = message.parts.filter((part) => 'text' in part || ('data' in part && state !== 'completed'));
  if (!parts.some((part) => 'text' in part)) {
    const names = message.parts.map((part) => part.filename ?? ('url' in part ? 'link' : 'data')).join(', ');
    parts.unshift({
      text: `See the attached ${names}, in this task's ${state === 'completed' ? 'artifact' : 'history'}.`,
    });
  } else if (parts.length === message.parts.length) return message;
  return { ...message, messageId: `${message.messageId}-status`, parts };
}

/** Returns the answer's parts. Throws if the task cannot be answered. */
export function checkAnswer(task: TaskRow, answer: Answer): Part[] {
  if (task.direction === 'outgoing' && !answer.decided && !answer.isFollowUp)
    throw new IntrayError(
      'unsupported_operation',
      `Task ${task.id} is one that you sent, so it takes a follow-up.`,
      { hint: '`intray sent answer` sends one.' },
    );
  if (isTerminal(task.state)) throw alreadyFinished(task, 'Nothing was sent.');
  return partsOf(answer.kind === 'decline' ? { ...answer, text: declineText(answer.text) } : answer);
}

/** Answering a task in Requests also approves it, unless the answer is a decline or `mayApprove` is false. */
export function sendAnswer(
  tx: Transaction,
  changes: Changes,
  task: TaskRow,
  answer: Answer,
  { mayApprove = true, flags }: { mayApprove?: boolean } & Pick<Change, 'flags'> = {},
): TaskRow {
  const { kind, author, approvedBy, thought } = answer;
  const message: Message = {
    messageId: randomUUID(),
    contextId: task.contextId,
    taskId: task.id,
    role: 'ROLE_AGENT',
    parts: checkAnswer(task, answer),
    ...(thought && { metadata: { thought } }),
  };
  const state = nextState(task.state, kind);
  const outcome = answer.decided && answer.text;
  const shown = outcome ? { ...message, parts: [{ text: outcome }, ...message.parts] } : message;
  return changes.change(tx, task, {
    to: { state, status: statusFor(shown, state) },
    entry: { side: 'us', message, preview: outcome, author, approvedBy },
    filing: isQuarantined(task) && (kind === 'decline' || !mayApprove) ? 'requests' : 'inbox',
    flags,
  });
}

/** Ends a task with a system message: `text` for the caller, and `note` for the owner. */
export function endTask(
  tx: Transaction,
  changes: Changes,
  task: TaskRow,
  state: TaskState,
  text: string,
  note = text,
): TaskRow {
  return changes.change(tx, task, {
    to: { state, status: systemMessage(task, state, text) },
    entry: { side: 'note', note },
  });
}
