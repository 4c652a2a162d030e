// Decides when to tell an owner who is away from the desk that something waits.
import { randomBytes } from 'node:crypto';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { webBase } from '../../contract/settings.ts';
import type { TaskSummary } from '../../contract/tasks.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { createGuardedClient } from '../../shared/http/guarded-client.ts';
import type { Lookup } from '../../shared/http/lookup.ts';
import type { Handlers } from '../core/handlers.ts';
import { summaryToAnnounce } from '../tasks/announce.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { MOST_COUNTED, pingText, postPing } from './ping-request.ts';

/** What arrives within this time shares a ping. */
const GATHER_MS = 2 * SECOND;
/** The gap between pings doubles for as long as the owner does not respond. */
const GAPS = { firstMs: 15 * SECOND, longestMs: 15 * MINUTE, longestUrgentMs: MINUTE };

export interface PingOptions {
  lookup: Lookup;
  isDesktopInUse(): boolean;
}

const isAskerWaiting = ({ local, state }: TaskSummary): boolean =>
  local !== undefined && local !== 'notice' && !isTerminal(state);

const isHigh = ({ priority }: TaskSummary): boolean => priority === 'high';

/** A window that was left open marks a new message as read, so that counts only once the owner may have seen it. */
function needsOwner(task: TaskSummary | null | undefined, isNew = false): task is TaskSummary {
  if (!task || task.sending || task.bucket === 'snoozed') return false;
  if (task.bucket === 'done') return isNew && task.unread;
  return task.unread || isAskerWaiting(task) || (isNew && task.bucket === 'waiting');
}

export function createPings(core: TaskCore, options: PingOptions): Handlers<`pings.${string}`> {
  const { store, clock, log, settings, lifecycle, quietHours, ownerEvents } = core;
  const client = createGuardedClient(options.lookup);
  const stopped = new AbortController();
  const stored = store.sql<number>('SELECT taskSeq FROM waitingPings ORDER BY taskSeq').pluck().all();
  /** What has arrived and is in no ping yet, by the task's `seq`. */
  const unsent = new Map(stored.map((seq) => [seq, { isNew: false }]));
  let last: { at: number; gapMs: number; seq: number } | undefined;

  function forget(seqs: number[]): void {
    for (const seq of seqs) {
      unsent.delete(seq);
      store.writeLater((tx) => tx.sql('DELETE FROM waitingPings WHERE taskSeq = ?').run(seq));
    }
  }

  /** Forgets what the owner has dealt with. The task that a ping leads to comes last. */
  function stillWaiting(): (TaskSummary & { seq: number })[] {
    const tasks = [];
    for (const [seq, entry] of unsent) {
      const task = summaryToAnnounce(core, seq);
      if (needsOwner(task, entry.isNew)) tasks.push({ ...task, seq });
      else forget([seq]);
      entry.isNew = false;
    }
    const rank = (task: TaskSummary): number => 2 * Number(isAskerWaiting(task)) + Number(isHigh(task));
    return tasks.toSorted((a, b) => rank(a) - rank(b));
  }

  /** A task's id lets anyone read an anonymous caller's task, so the link holds a random reference. */
  async function linkTo(seq: number): Promise<string | null> {
    const base = webBase(settings.get());
    if (base === null) return null;
    const reference = await store.write((tx) =>
      tx
        .sql<string>(
          `INSERT INTO pings (taskSeq, reference) SELECT seq, ? FROM tasks WHERE seq = ?
           ON CONFLICT DO UPDATE SET reference = reference RETURNING reference`,
        )
        .pluck()
        .get(randomBytes(16).toString('hex'), seq),
    );
    return reference ? `${base}/#ping=${reference}` : base;
  }

  const job = lifecycle.schedule('pings', async (now) => {
    const { pingUrl, pingDetails } = settings.get();
    if (pingUrl === null) forget([...unsent.keys()]);
    const tasks = stillWaiting();
    const task = tasks.at(-1);
    if (!task || pingUrl === null) return null;
    if (quietHours.isQuiet() || options.isDesktopInUse()) return now + MINUTE;

    const sinceLastMs = clock.running() - (last?.at ?? -Infinity);
    const isIgnored =
      sinceLastMs < 2 * GAPS.longestMs && needsOwner(last && summaryToAnnounce(core, last.seq));
    const gapMs = last && isIgnored ? last.gapMs : GAPS.firstMs;
    const isUrgent = isHigh(task) || isAskerWaiting(task);
    const waitMs = Math.min(gapMs, isUrgent ? GAPS.longestUrgentMs : gapMs) - sinceLastMs;
    // The owner may respond meanwhile, which shortens the gap.
    if (waitMs > 0) return now + Math.min(waitMs, GAPS.firstMs);

    const covered = new Map(unsent);
    const nextGapMs = isIgnored ? Math.min(2 * gapMs, GAPS.longestMs) : gapMs;
    last = { at: clock.running(), gapMs: nextGapMs, seq: task.seq };
    try {
      const text = pingText(task, tasks.length, pingDetails);
      await postPing(
        client,
        pingUrl,
        { text, link: await linkTo(task.seq), isHigh: tasks.some(isHigh) },
        stopped.signal,
      );
    } catch (error) {
      log.warn({ err: error }, 'a ping was not sent, and will be tried again');
      return now + GAPS.firstMs;
    }
    forget([...covered.keys()].filter((seq) => unsent.get(seq) === covered.get(seq)));
    return null;
  });

  ownerEvents.onArrival(({ seq, isUrgent }) => {
    if (settings.get().pingUrl === null) return;
    if (unsent.size < (isUrgent ? 2 : 1) * MOST_COUNTED) {
      unsent.set(seq, { isNew: true });
      store.writeLater((tx) =>
        tx.sql('INSERT OR IGNORE INTO waitingPings SELECT seq FROM tasks WHERE seq = ?').run(seq),
      );
    }
    job.runBy(clock.now() + GATHER_MS);
  });
  lifecycle.onStop(() => {
    stopped.abort();
    return client.close();
  });

  return {
    'pings.open': ({ reference }) => ({
      id:
        store
          .sql<string>('SELECT id FROM pings JOIN tasks ON seq = taskSeq WHERE reference = ?')
          .pluck()
          .get(reference) ?? null,
    }),

    async 'pings.test'() {
      const { pingUrl } = settings.get();
      if (pingUrl === null)
        throw new IntrayError('conflict', 'Pings have no address to go to.', {
          hint: '`intray settings set ping-url URL` gives them one.',
        });
      await postPing(client, pingUrl, { text: 'Pings work.', link: webBase(settings.get()) }, stopped.signal);
      return null;
    },
  };
}
