// Lets one writer at a time act on a version of a name. Each puts a ticket on that version's subject, in a
// stream of their own, and JetStream's order decides: the first ticket there wins.
//
// NATS 2.10 picks one winner among racing writes itself, but only as its replicas apply them. A server that is killed
// soon after forgets how many it refused, stores later messages twice when it restarts, and then differs from its
// peers (seen on 2.10.27). So no stream is ever sent a write that would be refused that way.
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../../shared/clock.ts';
import { NO_BYTES } from '../../../shared/bytes.ts';
import type { Stream } from './stream.ts';

/** How long a ticket lasts, and so how long a writer that dies with one holds up that name. */
export const TICKET_MS = 10 * SECOND;
const LONGEST_WAIT_MS = 1.5 * TICKET_MS;
const LONGEST_PAUSE_MS = SECOND / 2;

export class Tickets {
  readonly #stream: Stream;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  /** Returns the winning ticket, or null once another writer has changed the name. */
  async take(version: string, isCurrent: () => Promise<boolean>): Promise<number | null> {
    const deadline = performance.now() + LONGEST_WAIT_MS;
    let isFree = true;
    for (let pauseMs = 2; performance.now() < deadline; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      if (isFree) {
        const ticket = await this.#stream.add(version, NO_BYTES);
        if ((await this.#stream.next(version, 0))?.seq === ticket) return ticket;
        await this.giveBack(ticket);
      }
      if (!(await isCurrent())) return null;
      await sleep(pauseMs);
      isFree = (await this.#stream.next(version, 0)) === null;
    }
    throw new Error('another writer kept its ticket too long');
  }

  /** If this fails, the ticket lapses by itself. */
  async giveBack(ticket: number): Promise<void> {
    await this.#stream.remove(ticket).catch(() => {});
  }

  async probe(): Promise<void> {
    await this.#stream.add('probe', NO_BYTES);
  }
}
