// Gathers each owner's away report, and stores it now and then, so that a flood of refusals costs few writes.
import type { RejectedRequest } from '../../a2a/backend.ts';
import type { Task } from '../../a2a/model/a2a-types.ts';
import { type Clock, SECOND } from '../../shared/clock.ts';
import type { Log } from '../../shared/log.ts';
import { type AwayReport, REPORTED_ANSWERS, REPORTED_REFUSALS, statusTag } from '../../tunnel/away-report.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import { awayReportKey } from '../store/store-keys.ts';
import { mapConcurrently, modify, parsed, type RelayStore } from '../store/store.ts';

const STORE_EVERY_MS = 5 * SECOND;

interface Parts {
  store: RelayStore;
  clock: Clock;
  log: Log;
}

/** Merges reports, oldest first, and keeps the latest rows that fit. */
class Tally {
  readonly #refusals = new Map<string, AwayReport['refusals'][number]>();
  readonly #collected = new Map<string, number>();

  add({ refusals = [], collected = [] }: Partial<AwayReport>): this {
    for (const row of refusals) {
      const signature = [row.code, row.cause, row.agentId, row.contactId, row.keyId].join(' ');
      const earlier = this.#refusals.get(signature)?.count ?? 0;
      this.#refusals.delete(signature);
      this.#refusals.set(signature, { ...row, count: earlier + row.count });
    }
    for (const [tag, at] of collected) if (!this.#collected.has(tag)) this.#collected.set(tag, at);
    return this;
  }

  get report(): AwayReport {
    return {
      refusals: [...this.#refusals.values()].slice(-REPORTED_REFUSALS),
      collected: [...this.#collected].slice(-REPORTED_ANSWERS),
    };
  }
}

export class AwayReports {
  readonly #context: Parts;
  readonly #unstored = new Map<string, Tally>();
  #storing: Promise<unknown> = Promise.resolve();
  #cancelTimer: (() => void) | undefined;

  constructor(context: Parts) {
    this.#context = context;
  }

  refused(ownerId: string, { error, agentId, contactId, keyId }: RejectedRequest): void {
    const [cause, at] = [error.details.refusal ?? null, this.#context.clock.now()];
    this.#add(ownerId, { refusals: [{ code: error.code, cause, agentId, contactId, keyId, at, count: 1 }] });
  }

  shown(ownerId: string, { id, status }: Task): void {
    if (status.state === 'TASK_STATE_SUBMITTED') return;
    this.#add(ownerId, { collected: [[statusTag(id, status.timestamp), this.#context.clock.now()]] });
  }

  /** Hands the report over and forgets it. */
  async take(ownerId: string): Promise<AwayReport> {
    await this.#storing;
    let stored: AwayReport | null = null;
    await modify(this.#context.store, awayReportKey(ownerId), (record) => {
      stored = parsed<AwayReport>(record);
      return stored ? null : undefined;
    });
    const latest = this.#unstored.get(ownerId)?.report ?? {};
    this.#unstored.delete(ownerId);
    return new Tally().add(stored ?? {}).add(latest).report;
  }

  async storeAll(): Promise<void> {
    const { store, log } = this.#context;
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    const tallies = [...this.#unstored];
    this.#unstored.clear();
    const storing = mapConcurrently(tallies, ([ownerId, { report }]) =>
      modify(store, awayReportKey(ownerId), (record) =>
        jsonBytes(new Tally().add(parsed<AwayReport>(record) ?? {}).add(report).report),
      ),
    ).catch((error: unknown) => log.warn({ err: error }, 'away reports were not stored'));
    await (this.#storing = Promise.all([this.#storing, storing]).then(() => null));
  }

  #add(ownerId: string, report: Partial<AwayReport>): void {
    this.#unstored.set(ownerId, (this.#unstored.get(ownerId) ?? new Tally()).add(report));
    this.#cancelTimer ??= this.#context.clock.after(STORE_EVERY_MS, () => void this.storeAll());
  }
}
