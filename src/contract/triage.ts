import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import { displayName } from './names.ts';
import { byId, id, nothing, procedure, type Undoable, undoable } from './procedure.ts';
import { byIds, bySeenIds, type Seen, type TaskSummary } from './tasks.ts';

/** One sender's identical requests: the newest one, and the ids of all. */
export interface RequestGroup {
  task: TaskSummary;
  ids: string[];
  seen: Seen;
}

export interface LookAlike extends RequestGroup {
  /** Its subject, messages and file names, up to a length at which it `isCut`. */
  text: string;
  isCut: boolean;
  /** It differs from the request that was asked about only in case, punctuation, numbers and links. */
  hasSameWords: boolean;
}

export interface LookAlikes {
  items: LookAlike[];
  total: number;
}

export interface SavedReply {
  id: string;
  name: string;
  text: string;
}

export interface ActivityDay {
  /** Local midnight. */
  day: number;
  received: number;
  answered: number;
  /** The mean time to a first answer, of those answered that day. */
  answerMs: number | null;
}

const text = z.string().max(LIMITS.textCharacters);

export const triageProcedures = {
  'requests.list': procedure('owner', z.object({ agent: id.optional() })).returns<RequestGroup[]>(),
  /** The sender's requests that resemble this one, starting with its own group. */
  'requests.lookAlikes': procedure(
    'owner',
    byId.extend({ limit: z.int().min(0).max(LIMITS.ownerPageSize) }),
  ).returns<LookAlikes>(),
  /** Moves tasks out of Requests, and releases flagged ones to local agents. */
  'requests.approve': procedure('owner', bySeenIds).returns<Undoable>(),
  'requests.quarantine': procedure('owner', bySeenIds).returns<Undoable>(),
  /** Declines open tasks, with the reason or a standard text, and so tells their callers. */
  'tasks.decline': procedure(
    'owner',
    bySeenIds.extend({ reason: text.default(''), undoable }),
  ).returns<Undoable>(),
  /** `until: null` ends the snooze. */
  'tasks.snooze': procedure('owner', bySeenIds.extend({ until: z.int().nullable() })).returns<Undoable>(),
  'tasks.mark': procedure('owner', byIds.extend({ unread: z.boolean() })).returns<Undoable>(),
  'undo.apply': procedure('owner', z.object({ token: id })).returns<{ ids: string[] }>(),
  'savedReplies.list': procedure('owner', nothing).returns<SavedReply[]>(),
  'savedReplies.save': procedure(
    'owner',
    z.object({ id: id.optional(), name: displayName, text: text.min(1) }),
  ).returns<SavedReply>(),
  'savedReplies.delete': procedure('owner', byId).returns(),
  /** Oldest day first, with no gaps. */
  'activity.days': procedure('owner', z.object({ days: z.int().min(1).max(365).default(30) })).returns<
    ActivityDay[]
  >(),
};
