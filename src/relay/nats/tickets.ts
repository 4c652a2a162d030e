// Lets one writer at a time act on a version of a name, by JetStream's check for duplicate message ids.
//
// The expected-sequence header cannot do this alone on a NATS 2.9.10 cluster. Writes that race past the same
// message all succeed. And a write that is refused as the replicas apply it, such as a second creation, makes
// a server that restarts store some messages twice, after which its seqs name other messages than its peers'.
// So races are settled in a stream of their own, where seqs mean nothing, and only the winner writes.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../contract/time.ts';
import { NO_BYTES } from '../../tunnel/frames.ts';
import type { Stream } from './stream.ts';

/** How long a ticket lasts, and so how long a writer that dies with one holds up that name. */
export const TICKET_MS = 10 * SECOND;
const LONGEST_WAIT_MS = 1.5 * TICKET_MS;
const LONGEST_PAUSE_MS = SECOND / 2;

export interface Turn {
  name: string;
  /** Of the name's last message, or 0 if it has none. */
  seq: number;
  /** The holder will delete that message. */
  removes: boolean;
  /** Whether the name's last message is still that one. */
  isCurrent(): Promise<boolean>;
}

export class Tickets {
  readonly #stream: Stream;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  /** False once another writer has changed the name. */
  async take(turn: Turn): Promise<boolean> {
    const deadline = performance.now() + LONGEST_WAIT_MS;
    for (let pauseMs = 2; performance.now() < deadline; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
      const { name, seq, removes } = turn;
      // A name can be empty many times within a ticket's life. Its latest removal tells those times apart.
      const removal = seq === 0 ? await this.#stream.last(`removal.${name}`) : null;
      if (seq === 0 && !(await turn.isCurrent())) return false;
      const id = `${name}@${seq}@${removal?.data.toString() ?? ''}`;
      if (await this.#stream.addOnce(removes ? `removal.${name}` : 'write', id, Buffer.from(String(seq))))
        return true;
      if (!(await turn.isCurrent())) return false;
      await sleep(pauseMs);
    }
    throw new Error('another writer kept its ticket too long');
  }

  async probe(): Promise<void> {
    await this.#stream.addOnce('write', randomUUID(), NO_BYTES);
  }
}
