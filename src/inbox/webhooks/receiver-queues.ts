// Who goes when. Each receiver has its own line, so a dead one holds up only its own deliveries.
import { KB } from '../../shared/limits.ts';
import { createKeyedSemaphore, type Limit } from '../../shared/keyed-semaphore.ts';
import type { Due } from './rows.ts';

/** Requests in flight. A receiver earns one more with each answer, and falls back to one when it gives none. */
const AT_ONCE = { newReceiver: 2, receiver: 64, host: 64, contact: 256, all: 512 };
/** A large body takes much of the uplink and, unless it is files, of memory. */
const LARGE = { bytes: 256 * KB, host: 2, all: 8 };

interface Lane {
  waiting: Due[];
  running: number;
  width: number;
}

export interface Lanes {
  add(due: Due): void;
  /** Skips the line, but not an attempt that is under way for the same webhook. */
  atOnce<Result>(webhookSeq: number, work: () => Promise<Result>): Promise<Result>;
  /** Forgets what waits, and settles when what is running has ended. */
  drain(): Promise<void>;
}

/** `attempt` never rejects, and tells whether the receiver answered. */
export function createLanes(attempt: (due: Due) => Promise<boolean>): Lanes {
  const takeTurn = createKeyedSemaphore();
  const lanes = new Map<string, Lane>();
  const running = new Set<Promise<void>>();

  // One at a time for each webhook, so that a question never arrives after the reply that followed it.
  const ownShare = (webhookSeq: number): Limit => [`webhook ${webhookSeq}`, 1];

  function sharesOf({ webhookSeq, url, contactId, bytes }: Due): Limit[] {
    const host = URL.parse(url)?.host;
    const shares = [ownShare(webhookSeq)];
    if (bytes > LARGE.bytes) shares.push([`large ${host}`, LARGE.host], ['large', LARGE.all]);
    shares.push(
      [`host ${host}`, AT_ONCE.host],
      [`contact ${contactId}`, AT_ONCE.contact],
      ['all', AT_ONCE.all],
    );
    return shares;
  }

  function advance(receiver: string, lane: Lane): void {
    while (lane.running < lane.width) {
      const due = lane.waiting.shift();
      if (!due) break;
      lane.running += 1;
      const run = takeTurn(sharesOf(due), () => attempt(due)).then((answered) => {
        running.delete(run);
        lane.running -= 1;
        lane.width = answered ? Math.min(lane.width + 1, AT_ONCE.receiver) : 1;
        advance(receiver, lane);
      });
      running.add(run);
    }
    if (lane.running === 0) lanes.delete(receiver);
  }

  return {
    add(due) {
      const receiver = due.url.replace(/[?#].*/s, '');
      const lane = lanes.get(receiver) ?? { waiting: [], running: 0, width: AT_ONCE.newReceiver };
      lanes.set(receiver, lane);
      lane.waiting.push(due);
      advance(receiver, lane);
    },
    atOnce: (webhookSeq, work) => takeTurn([ownShare(webhookSeq)], work),
    async drain() {
      for (const lane of lanes.values()) lane.waiting = [];
      await Promise.all(running);
    },
  };
}
