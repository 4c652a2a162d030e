// What a responder's program is given, and what it returns.
import { RESPONDER_LIMITS } from '../../contract/responders.ts';
import { readJson } from '../../shared/json.ts';
import type { Outcome } from '../../contract/local-requests.ts';
import type { Json, Message, Part, Task, TaskSnapshot } from '../../a2a/model/a2a-types.ts';
import { contactById } from '../directory/contacts.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Answer } from '../tasks/answers.ts';
import { isCleared, type TaskRow, readThread } from '../tasks/rows.ts';
import { readSnapshot } from '../tasks/snapshots.ts';
import { piecesOf, wholeText } from '../../a2a/codecs/json-text.ts';
import { taskJson } from '../../a2a/codecs/v1.ts';
import type { FileRef, FileStore } from '../../a2a/model/files.ts';

/** A file from the agent's folder of notes. */
export type Note = Record<'name' | 'text', string>;

export type OwnerAnswer = Omit<Outcome, 'id'> & { question: string };

/** Everything that a responder gets to see. */
export interface RunInput {
  task: TaskSnapshot;
  /** The thread's earlier tasks, oldest first, with their files' bytes left out. */
  earlier: Task[];
  from: string;
  instructions: string;
  notes: Note[];
  /** On a redo: the owner's note, and the text of the draft that it is about. */
  note?: string;
  draft?: string;
  /** What the responder has asked its owner since the sender's latest message, oldest first. */
  ownerAnswers?: OwnerAnswer[];
}

/** A chat endpoint or A2A server that the owner named, which may be on this machine or their network. */
export interface Server {
  url: string;
  key?: string;
}

/** The ids that a responder's A2A server gave to the thread, and to its task if that is waiting for an answer. */
export interface LocalIds {
  contextId?: string;
  /** `questionId` is the id of the server's question, and `messages` the length of our history when it asked. */
  task?: { id: string; questionId: string | null; messages: number };
  /** The owner's answer to that question, if it was theirs. */
  ownerParts?: Part[];
  /** The run sets this while the server may be waiting for an approval in this context, unknown to Intray. */
  isUnsettled?: boolean;
}

export interface Run {
  input: RunInput;
  files: FileStore;
  signal: AbortSignal;
  local: LocalIds;
  /** Receives the next piece of the reply's text. */
  onChunk(text: string): void;
  onProgress(text: string): void;
}

export type RunResult = Omit<Answer, 'author' | 'approvedBy'> & {
  local?: LocalIds;
  /** The question is for the owner. It has a form, an A2A server's own parts, or only its text. */
  forOwner?: { form?: Json | undefined; parts?: Part[] };
};

/** A program's answer, whose files may have yet to be stored. */
export type ProgramOutput = Omit<RunResult, 'files'> & {
  files: ({ name: string; mediaType?: string } & ({ base64: string } | FileRef))[];
};

/** Reads the task's messages one at a time. */
export function* historyOf({ json, rest }: TaskSnapshot): Generator<Message> {
  if (!rest) return yield* (readJson(json) as { history?: Message[] }).history ?? [];
  for (const stored of rest.history ?? []) yield readJson(stored) as Message;
}

export function earlierTasks(store: Reader, task: TaskRow): TaskRow[] {
  return readThread(store, task, RESPONDER_LIMITS.earlierTasks + 1).filter(
    (other) => other.seq < task.seq && isCleared(other),
  );
}

export function runInputFor(
  store: Reader,
  task: TaskRow,
  ownerText: Pick<RunInput, 'instructions' | 'notes'>,
): RunInput {
  const earlier: Task[] = [];
  let room: number = RESPONDER_LIMITS.earlierBytes;
  for (const other of earlierTasks(store, task).toReversed()) {
    const text = taskJson(readSnapshot(store, other, { artifacts: false }));
    for (const piece of piecesOf(text)) if (typeof piece === 'string' && (room -= piece.length) < 0) break;
    if (room < 0) break;
    earlier.unshift(readJson(wholeText(text, () => '')) as Task);
  }
  const { name } = contactById(store, task.contactId);
  return { task: readSnapshot(store, task), earlier, from: name, ...ownerText };
}
