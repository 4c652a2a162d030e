import type { Actor } from '../../contract/api.ts';
import { readJson } from '../../shared/json.ts';
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { TaskDetail } from '../../contract/tasks.ts';
import { isTerminal, type Task } from '../../a2a/model/a2a-types.ts';
import type { Handlers } from '../core/handlers.ts';
import { readableAgentIds } from './rights.ts';
import { findAgent } from '../directory/agents.ts';
import { findContact } from '../directory/contacts.ts';
import type { TaskCore } from './task-core.ts';
import { countTurn } from './turns.ts';
import { isBeingAnswered } from './pending-answers.ts';
import { endTask } from './answers.ts';
import { forEachSeen } from './bulk.ts';
import { findFile } from '../files/uses.ts';
import { openDecision } from './decisions.ts';
import { keepAnswer } from './deleted.ts';
import { typedOn } from './composer-text.ts';
import { countFolders, listFolder, type Scope } from './folders.ts';
import { hasWrittenSince, isCleared, requireTask, type TaskRow, readThread } from './rows.ts';
import { isAsSeen, requireSeen } from './seen.ts';
import { readSnapshot } from './snapshots.ts';
import { countLatestMessages, newRoom, readDetail, readEntry, readSummary, type Room } from './views.ts';
import { wholeText } from '../../a2a/codecs/json-text.ts';
import { taskJson } from '../../a2a/codecs/v1.ts';

type Names =
  | `tasks.${'list' | 'counts' | 'get' | 'thread' | 'entry' | 'callerView' | 'answer' | 'delete'}`
  | 'files.read';

export function taskHandlers(core: TaskCore): Handlers<Names> {
  const { store, changes, pending } = core;

  function resolveScope(actor: Actor, { agent, contact }: { agent?: string; contact?: string }): Scope {
    const clearedOnly = actor.kind === 'agent';
    const agentId = agent === undefined ? undefined : findAgent(store, agent).id;
    const agentIds = readableAgentIds(store, actor).filter((id) => id === (agentId ?? id));
    if (contact === undefined) return { agentIds, clearedOnly };
    const found = findContact(store, contact, agentId);
    return agentIds.includes(found.agentId)
      ? { agentIds, contactId: found.id, clearedOnly }
      : { agentIds: [], clearedOnly };
  }

  /** Intray's notes and an answer in its undo window are the owner's alone. */
  function detailFor(actor: Actor, task: TaskRow, room?: Room): TaskDetail {
    const detail = readDetail(store, task, room);
    if (actor.kind === 'owner') return detail;
    return { ...detail, entries: detail.entries.filter(({ from }) => from !== 'note'), pending: null };
  }

  return {
    'tasks.list': (input, { actor }) =>
      store.read(() =>
        listFolder(store, input.folder, { ...resolveScope(actor, input), label: input.label }, input),
      ),
    'tasks.counts': (input, { actor }) => countFolders(store, resolveScope(actor, input)),
    'tasks.get': ({ id }, { actor }) => detailFor(actor, requireTask(store, id)),

    'tasks.thread': ({ id, limit }, { actor }) =>
      store.read(() => {
        const opened = requireTask(store, id);
        const room = newRoom();
        // The task that was asked for has the first claim on the room, and then the latest.
        const detail = detailFor(actor, opened, room);
        return readThread(store, opened, limit)
          .filter((task) => actor.kind === 'owner' || isCleared(task))
          .toReversed()
          .map((task) => (task.seq === opened.seq ? detail : detailFor(actor, task, room)))
          .toReversed();
      }),

    'tasks.entry'({ id, entry }, { actor }) {
      const found = readEntry(store, requireTask(store, id), entry);
      if (found && (actor.kind === 'owner' || found.from !== 'note')) return found;
      throw new IntrayError('not_found', `Task ${id} has no entry ${entry}.`);
    },

    'tasks.callerView'({ id }) {
      const task = requireTask(store, id);
      const text = taskJson(readSnapshot(store, task, { historyLength: countLatestMessages(store, task) }));
      const json = wholeText(text, ({ size }) => `(${formatBytes(size)} of base64)`);
      return readJson(json) as Task;
    },

    'files.read'({ id, file }) {
      const found = findFile(store, ['message', requireTask(store, id).seq], file);
      if (!found) throw new IntrayError('not_found', `Task ${id} has no file ${file}.`);
      return found;
    },

    'tasks.answer': (
      { id, closeThread, undoable, seen, seenEntry, screen, draft, ...content },
      { actor, authorize },
    ) =>
      store.write((tx) => {
        const task = requireTask(store, id);
        const others =
          closeThread && (content.kind === 'reply' || content.kind === 'decline')
            ? readThread(store, task, LIMITS.bulkTasks).filter(
                (other) =>
                  other.seq !== task.seq &&
                  isAsSeen(other, seen) &&
                  !isTerminal(other.state) &&
                  !isBeingAnswered(store, other) &&
                  (content.kind === 'decline' || !openDecision(store, other)) &&
                  // Closing a thread approves nothing that waits in Requests.
                  (actor.kind === 'owner'
                    ? other.bucket !== 'requests' || task.bucket === 'requests'
                    : isCleared(other)),
              )
            : [];
        const tasks = [...others, task];
        // Check again, since a task may have been quarantined or leased while this call waited for its commit.
        for (const each of tasks) authorize(each.id);
        requireSeen(store, task, seen);
        if (seenEntry !== undefined && hasWrittenSince(store, task, seenEntry))
          throw new IntrayError(
            'conflict',
            'The sender has written more than you have read, so nothing was sent. Read the task again.',
          );
        if (actor.kind === 'agent') countTurn(tx, task);
        const origin = actor.kind === 'owner' ? typedOn(screen, draft) : { author: actor.name };
        const undo = pending.answer(tx, tasks, { ...content, ...origin }, undoable && actor.kind === 'owner');
        return { ...readSummary(store, requireTask(store, id)), undo, count: tasks.length };
      }),

    async 'tasks.delete'(tasks) {
      const result = await forEachSeen(store, tasks, (tx, before) => {
        const wasPending = isBeingAnswered(store, before);
        let task = pending.sendNow(tx, before);
        // Ending the task first closes the caller's streams and stops any responder that is working on it.
        if (!isTerminal(task.state) && task.direction === 'incoming')
          task = endTask(tx, changes, task, 'rejected', 'The owner deleted this task without answering it.');
        else if (wasPending) keepAnswer(tx, core, task);
        changes.remove(tx, task, true);
        return true;
      });
      return { ...result, undo: null };
    },
  };
}
