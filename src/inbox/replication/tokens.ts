// The tokens that this inbox has written. It is behind if the relay holds any other.
import { randomBytes } from 'node:crypto';
import type { Reader, Store, Transaction } from '../../sqlite/store.ts';
import type { Token } from '../../tunnel/protocol.ts';
import type { TaskChange } from '../tasks/changes.ts';

const TOKENS_KEPT = 10_000;

/** Rises in the same commit as each change that matters to callers, so a copy that has them all is at the same position. */
function positionOf({ sql }: Reader): number {
  const query = `SELECT edits + coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'entries'), 0) FROM identity`;
  return sql<number>(query).pluck().get() ?? 0;
}

/** For a change that adds no entry, and that no trigger counts. */
export function countEdit(tx: Transaction): void {
  tx.sql('UPDATE identity SET edits = edits + 1').run();
}

const newId = (): string => randomBytes(16).toString('base64url');

export class Tokens {
  readonly #store: Store;
  /** Each start has its own id, so two copies of a data folder never continue the same one. */
  #latest: { id: string; startsAt: number; received: number };

  constructor(store: Store) {
    this.#store = store;
    this.#latest = { id: newId(), startsAt: positionOf(store), received: 0 };
  }

  /** Call `save` before sending it. */
  get current(): Token & { received: number } {
    const { id, received } = this.#latest;
    return { id, position: positionOf(this.#store), received };
  }

  save(tx: Transaction): void {
    const { id, startsAt } = this.#latest;
    tx.sql('INSERT OR IGNORE INTO relayTokens (id, startsAt) VALUES (?, ?)').run(id, startsAt);
    tx.sql('DELETE FROM relayTokens WHERE seq <= (SELECT max(seq) FROM relayTokens) - ?').run(TOKENS_KEPT);
  }

  get isSaved(): boolean {
    return this.#store.sql('SELECT 1 FROM relayTokens WHERE id = ?').get(this.#latest.id) !== undefined;
  }

  /** Begins a token that no copy of this inbox has. */
  renew(): void {
    this.#latest = { id: newId(), startsAt: positionOf(this.#store), received: 0 };
  }

  /** The latest `count`, each with the furthest position that this inbox reached under it. */
  written(count = TOKENS_KEPT): Token[] {
    const rows = this.#store
      .sql<{ id: string; startsAt: number }>('SELECT id, startsAt FROM relayTokens ORDER BY seq DESC LIMIT ?')
      .all(count);
    const now = positionOf(this.#store);
    return rows.map(({ id }, index) => ({ id, position: rows[index - 1]?.startsAt ?? now }));
  }

  countReceived({ task, entry, isRecovered }: TaskChange): void {
    if (entry?.side === 'them' && task.direction === 'incoming' && !isRecovered) this.#latest.received++;
  }
}
