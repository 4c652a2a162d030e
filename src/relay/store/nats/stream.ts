// One JetStream stream. Direct gets, which the key-value client uses, are left out, because any replica answers
// them, however far behind it is.
import { JetStreamApiCodes, JetStreamApiError, type JetStreamManager } from '@nats-io/jetstream';

export type StreamKind = 'records' | 'mail' | 'tickets';

export const streamName = (kind: StreamKind, shard: number): string =>
  `INTRAY_${kind.toUpperCase()}_${shard}`;
export const streamRoot = (kind: StreamKind, shard: number): string => `intray.${kind}.${shard}.`;

const CONFLICTS: number[] = [
  JetStreamApiCodes.StreamWrongLastSequence,
  JetStreamApiCodes.StreamWrongLastSequenceUnknown,
];
const NO_SUCH_SEQUENCE = 10_043;
const DELETE_FAILED = 10_057;

export interface Message {
  seq: number;
  data: Buffer;
  storedAt: number;
}

function isAlreadyGone(error: unknown): boolean {
  if (!(error instanceof JetStreamApiError)) return false;
  return (
    error.code === NO_SUCH_SEQUENCE || (error.code === DELETE_FAILED && /no message/.test(error.message))
  );
}

/** Subjects are given without the stream's root. Its leader answers every call. */
export class Stream {
  readonly #manager: JetStreamManager;
  readonly #client: ReturnType<JetStreamManager['jetstream']>;
  readonly #name: string;
  readonly #root: string;

  constructor(manager: JetStreamManager, kind: StreamKind, shard: number) {
    this.#manager = manager;
    this.#client = manager.jetstream();
    this.#name = streamName(kind, shard);
    this.#root = streamRoot(kind, shard);
  }

  at(seq: number): Promise<Message | null> {
    return this.#read({ seq });
  }

  last(subject: string): Promise<Message | null> {
    return this.#read({ last_by_subj: this.#root + subject });
  }

  next(subject: string, afterSeq: number): Promise<Message | null> {
    return this.#read({ next_by_subj: this.#root + subject, seq: afterSeq + 1 });
  }

  /** Returns its seq. */
  async add(subject: string, data: Buffer): Promise<number> {
    return (await this.#client.publish(this.#root + subject, data)).seq;
  }

  /** False unless the subject's last message is `lastSeq`. Call it with a ticket, so that it never races. */
  async addAfter(subject: string, lastSeq: number, data: Buffer): Promise<boolean> {
    try {
      await this.#client.publish(this.#root + subject, data, { expect: { lastSubjectSequence: lastSeq } });
      return true;
    } catch (error) {
      if (error instanceof JetStreamApiError && CONFLICTS.includes(error.code)) return false;
      throw error;
    }
  }

  /** False if it was gone already. */
  async remove(seq: number): Promise<boolean> {
    try {
      return await this.#manager.streams.deleteMessage(this.#name, seq, false);
    } catch (error) {
      if (isAlreadyGone(error)) return false;
      throw error;
    }
  }

  /** The subjects under a prefix that have a message, each without the prefix. */
  async under(prefix: string): Promise<string[]> {
    const start = this.#root + prefix;
    const { state, cluster } = await this.#manager.streams.info(this.#name, { subjects_filter: `${start}>` });
    // With no leader, a replica answers for itself.
    if (cluster?.replicas && !cluster.leader) throw new Error(`${this.#name} has no leader`);
    return Object.keys(state.subjects ?? {}).map((subject) => subject.slice(start.length));
  }

  async #read(
    query: { last_by_subj: string } | { seq: number; next_by_subj?: string },
  ): Promise<Message | null> {
    const message = await this.#manager.streams.getMessage(this.#name, query);
    if (!message) return null;
    const { buffer, byteOffset, length } = message.data;
    return {
      seq: message.seq,
      data: Buffer.from(buffer, byteOffset, length),
      storedAt: message.time.getTime(),
    };
  }
}
