// What an inbox that was behind takes back from the relay, before it publishes anything.
import type { Transaction } from '../../sqlite/store.ts';
import { noAnswer, type Restrictions, restrictions, type Welcome } from '../../tunnel/protocol.ts';
import { unpack } from '../../tunnel/pack.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { rpcCall } from '../../tunnel/transport/rpc.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Membership } from './membership.ts';
import { queueAllReplicas } from './replica-batcher.ts';
import { recoverDeletion, recoverTask } from './recover-task.ts';
import { isDeletion, RecoveryRecords } from './recovery-record.ts';

const TASKS_PER_COMMIT = 32;

/** These need no signature, since they can only shut callers out. */
function restrict(tx: Transaction, { expiries, trust }: Restrictions): void {
  const expire = tx.sql(
    'UPDATE keys SET expiresAt = :at WHERE hash = :hash AND coalesce(expiresAt > :at, 1)',
  );
  for (const [hash, at] of expiries) expire.run({ hash, at });
  const lower = tx.sql(
    `UPDATE contacts SET trust = ? WHERE id = ? AND kind = 'caller' AND trust <> 'blocked'`,
  );
  for (const [id, level] of trust) lower.run(level, id);
}

/** Serves one connection. Doing it twice changes nothing, so one that is cut short begins again. */
export class Recovery {
  /** How many tasks have been added or brought up to date. */
  recovered = 0;
  #unverified = 0;
  #earliestChange = Infinity;
  /** By task id. They come in no order, and stay sealed until all are here, so that threads keep theirs. */
  readonly #boxes = new Map<string, { seq: number; box: Buffer }>();
  #restrictions: Restrictions = { expiries: [], trust: [] };
  readonly #core: TaskCore;
  readonly #membership: Membership;
  readonly #records: RecoveryRecords;

  constructor(core: TaskCore, membership: Membership) {
    this.#core = core;
    this.#membership = membership;
    this.#records = new RecoveryRecords(core.identity);
  }

  async run(multiplexer: Multiplexer, { published }: Welcome): Promise<void> {
    const { store, directory, steadyClock, log } = this.#core;
    await rpcCall(multiplexer, { op: 'recover' }, noAnswer);
    // The other copy's clock may have been behind, so its tasks must not expire as they arrive.
    if (this.#earliestChange < Infinity) steadyClock.keepBackTo(this.#earliestChange);
    // These go before the recovered tasks, which are the last that the relay's limits should push out.
    await store.write(queueAllReplicas);
    const ordered = [...this.#boxes.values()].toSorted((a, b) => a.seq - b.seq);
    this.#boxes.clear();
    while (ordered.length > 0) {
      const batch = ordered.splice(0, TASKS_PER_COMMIT);
      this.recovered += await store.write((tx) => batch.filter(({ box }) => this.#recover(tx, box)).length);
    }
    await store.write((tx) => {
      // This comes last, so that it also binds the contacts that came back with their tasks.
      restrict(tx, this.#restrictions);
      directory.touch(tx);
      this.#membership.update(tx, { mustRecover: 0, serial: published });
    });
    log.info({ recovered: this.recovered, unverified: this.#unverified }, 'recovered from the relay');
  }

  takeReplicas(packed: Buffer): void {
    for (const box of unpack(packed)) {
      const record = this.#records.open(box)?.record;
      if (record) this.#boxes.set(record.id, { seq: record.seq, box });
      else this.#unverified++;
      if (record && 'updatedAt' in record)
        this.#earliestChange = Math.min(this.#earliestChange, record.updatedAt);
    }
  }

  takeRestrictions(json: Buffer): void {
    this.#restrictions = restrictions.parse(JSON.parse(json.toString()));
  }

  #recover(tx: Transaction, box: Buffer): boolean {
    const replica = this.#records.open(box);
    if (!replica) return false;
    this.#membership.addJob(tx, replica.record.id, replica.record.contact.id);
    return isDeletion(replica)
      ? recoverDeletion(tx, this.#core, replica)
      : recoverTask(tx, this.#core, replica);
  }
}
