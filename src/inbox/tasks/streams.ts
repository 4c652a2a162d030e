// Sends a task's updates to the callers that are streaming it or waiting for it.
import type { Watcher } from '../../a2a/backend.ts';
import { isTerminalOrInterrupted, type Part, type TaskUpdate } from '../../a2a/model/a2a-types.ts';
import type { Core } from '../core/core.ts';
import { diskFull } from '../core/storage-faults.ts';
import type { Changes, TaskChange, TaskListener } from './changes.ts';
import type { Endings } from './endings.ts';
import { taskBySeq, type TaskRow } from './rows.ts';
import { replyArtifactId, statusOf } from './snapshots.ts';
import { withOffer } from './key-offer-status.ts';

export interface Streams {
  taskListener: TaskListener;
  /** Sends the watcher each later update. Returns the function that stops watching. */
  watch(task: TaskRow, watcher: Watcher): () => void;
  /** Shows the caller the next piece of a reply that is still being written. Nothing is stored. */
  sendChunk(task: TaskRow, text: string): void;
  /** Clears, for the caller, the pieces of a reply that will not be finished. */
  dropChunks(task: TaskRow): void;
  /** Records, for the owner, that the caller has seen the task's latest answer. */
  markCollected(task: TaskRow, by: 'fetched' | 'streamed'): void;
  /** Resolves once no stream is waiting for a final state. */
  released(): Promise<unknown>;
}

function artifactUpdate(task: TaskRow, parts: Part[], append: boolean, lastChunk: boolean): TaskUpdate {
  const artifact = { artifactId: replyArtifactId(task.id), name: 'reply', parts };
  return { artifactUpdate: { taskId: task.id, contextId: task.contextId, artifact, append, lastChunk } };
}

export function createStreams({ store, clock, log }: Core, changes: Changes, endings: Endings): Streams {
  const watchers = new Map<number, Set<Watcher>>();
  const unfinishedReplies = new Map<number, string>();

  /** The change that ended each watched task, while its streams wait for the relay. */
  const withheld = new Map<number, TaskChange>();
  const releases = new Set<Promise<void>>();

  function publish(task: TaskRow, update: TaskUpdate): void {
    for (const watcher of watchers.get(task.seq) ?? []) watcher.update(update);
  }

  function dropChunks(task: TaskRow): void {
    if (unfinishedReplies.delete(task.seq)) publish(task, artifactUpdate(task, [{ text: '' }], false, true));
  }

  function markCollected(seen: TaskRow, collectedBy: 'fetched' | 'streamed'): void {
    if (seen.status === null || seen.collectedAt !== null) return;
    store.writeLater((tx) => {
      const task = taskBySeq(store, seen.seq);
      if (task?.status === seen.status && task.collectedAt === null)
        changes.change(tx, task, { flags: { collectedBy, collectedAt: clock.now() } });
    });
  }

  function announce({ task, entry }: TaskChange): void {
    const isWatched = watchers.has(task.seq);
    if (entry && entry.side !== 'note' && entry.seq === task.replySeq) {
      unfinishedReplies.delete(task.seq);
      if (isWatched) publish(task, artifactUpdate(task, entry.message.parts, false, true));
    } else if (isTerminalOrInterrupted(task.state)) dropChunks(task);
    if (!isWatched) return;
    publish(task, {
      statusUpdate: { taskId: task.id, contextId: task.contextId, status: statusOf(withOffer(store, task)) },
    });
    markCollected(task, 'streamed');
  }

  async function announceOnceConfirmed({ seq, contactId, id }: TaskRow): Promise<void> {
    try {
      await endings.beforeShowing(contactId, id);
      if (!watchers.has(seq)) store.writeLater((tx) => endings.wasNotShown(tx, id));
      announce(withheld.get(seq) as TaskChange);
    } catch (error) {
      log.warn({ err: error }, 'a final state could not be streamed');
      for (const watcher of watchers.get(seq) ?? []) watcher.refuse(diskFull());
    } finally {
      withheld.delete(seq);
    }
  }

  return {
    taskListener: {
      afterCommit(change) {
        const { task, visibleToCaller } = change;
        if (!visibleToCaller) return;
        // A held cancel has replaced the ending.
        if (withheld.has(task.seq)) return void withheld.set(task.seq, change);
        if (!watchers.has(task.seq) || !endings.isUnconfirmed(task.contactId, task.id))
          return announce(change);
        withheld.set(task.seq, change);
        const release = announceOnceConfirmed(task).finally(() => releases.delete(release));
        releases.add(release);
      },
    },
    watch(task, watcher) {
      // The stream lives long, so its closure keeps `seq` and not the row.
      const { seq } = task;
      const soFar = unfinishedReplies.get(seq);
      if (soFar !== undefined) watcher.update(artifactUpdate(task, [{ text: soFar }], false, false));
      watchers.set(seq, (watchers.get(seq) ?? new Set<Watcher>()).add(watcher));
      return () => {
        const others = watchers.get(seq);
        if (others?.delete(watcher) && others.size === 0) watchers.delete(seq);
      };
    },
    sendChunk(task, text) {
      const soFar = unfinishedReplies.get(task.seq);
      unfinishedReplies.set(task.seq, (soFar ?? '') + text);
      publish(task, artifactUpdate(task, [{ text }], soFar !== undefined, false));
    },
    // The reply that the pieces led up to may be waiting for the relay.
    dropChunks: (task) => void (withheld.has(task.seq) || dropChunks(task)),
    markCollected,
    released: () => Promise.all(releases),
  };
}
