// Keeps the relay's directory and replicas up to date over one connection, in the background.
import type { Directory } from '../../a2a/directory.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import { revokeKey } from '../directory/keys.ts';
import { newestSeq } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { queueAllReplicas, ReplicaBatcher } from './replica-batcher.ts';
import type { Membership } from './membership.ts';
import { countNewTasks, enqueueNewTasks } from './enqueue-new-tasks.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { rpcCall } from '../../tunnel/transport/rpc.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { packReplicas, type SealedReplica } from '../../tunnel/task-replica.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import { digestOf, directoryAnswer, noAnswer, type Welcome } from '../../tunnel/protocol.ts';
import { PublishThrottle } from './publish-throttle.ts';
import type { TokenReporter } from './token-reporter.ts';
import { markExpired } from '../directory/expired-keys.ts';

/** Changes that come within this time of the first share its batch. */
const GATHER_MS = 25;
/** While tasks pour in, batches are this far apart. */
const BURST_PAUSE_MS = 250;
/** With nothing to publish meanwhile, the end of a burst is looked for this often. */
const BURST_CHECK_MS = 100;
const RETRY_MS = 5 * SECOND;

const digests = new WeakMap<Directory, string>();

function directoryDigest(directory: Directory): string {
  let digest = digests.get(directory);
  if (!digest) digests.set(directory, (digest = digestOf(JSON.stringify(directory))));
  return digest;
}

/** True with no relay too. */
export function isDirectoryPublished(core: TaskCore, membership: Membership): boolean {
  const row = membership.get();
  return !row || row.directoryDigest === directoryDigest(core.directory.get());
}

/** Changes that the relay has yet to confirm. */
export function countUnpublished(core: TaskCore, membership: Membership): number {
  const row = membership.get();
  if (!row) return 0;
  const jobs = core.store.sql<number>('SELECT count(*) FROM relayJobs').pluck().get() ?? 0;
  // An answer in its undo window has yet to become a job.
  const answers = core.store.sql<number>('SELECT count(*) FROM pendingAnswers').pluck().get() ?? 0;
  return jobs + answers + countNewTasks(core, membership) + Number(!isDirectoryPublished(core, membership));
}

export class Publisher {
  /** Why the last try failed. */
  problem: string | null = null;
  /** A large backlog is being collected, which counts as a burst however slowly it goes. */
  isDraining = false;
  readonly #core: TaskCore;
  readonly #membership: Membership;
  readonly #multiplexer: Multiplexer;
  readonly #welcome: Welcome;
  readonly #reporter: TokenReporter;
  readonly #throttle = new PublishThrottle();
  #batcher: ReplicaBatcher;
  #cancelTimer: (() => void) | undefined;
  #running: Promise<void> | undefined;
  #isWanted = false;
  #isAwaited = false;
  #isStarted = false;

  constructor(
    core: TaskCore,
    membership: Membership,
    multiplexer: Multiplexer,
    welcome: Welcome,
    reporter: TokenReporter,
  ) {
    this.#core = core;
    this.#membership = membership;
    this.#multiplexer = multiplexer;
    this.#welcome = welcome;
    this.#reporter = reporter;
    this.#batcher = new ReplicaBatcher(core, welcome);
  }

  /** Runs before the relay forwards any request: exchanges key revocations, and resets the replicas if the relay has lost some. */
  async start(): Promise<void> {
    await this.#publishDirectory();
    const { published } = this.#welcome;
    const serial = this.#membership.get()?.serial ?? null;
    // A relay that is ahead lacks nothing that is not still a job here. One that is not has gone back to a backup.
    if (serial === null || published === null || published < serial) await this.#resetReplicas();
    this.#isStarted = true;
    this.#isWanted = false;
    this.soon();
  }

  /** Schedules a batch. It is cheap enough to call for every change. */
  soon(): void {
    if (this.#isWanted) return;
    this.#isWanted = true;
    this.#core.ownerEvents.changed('status');
    if (this.#running || this.#cancelTimer || !this.#isStarted) return;
    this.#throttle.begin(this.#core.clock.now(), newestSeq(this.#core.store));
    this.#schedule(this.#isAwaited ? 0 : GATHER_MS);
  }

  /** Starts the next batch with no pause, since a caller is waiting for it. */
  hurry(): void {
    if (this.#isAwaited || this.problem !== null) return;
    this.#isAwaited = true;
    if (!this.#cancelTimer || !this.#isStarted) return;
    this.#cancelTimer();
    this.#schedule(0);
  }

  /** Publishes all that is left, with no pauses. Rejects if the connection closes first. */
  async flush(): Promise<void> {
    if (!this.#isStarted) return;
    this.#isStarted = false;
    this.#cancelTimer?.();
    await this.#running;
    while (await this.#step(true));
    await this.#reporter.confirm();
  }

  async close(): Promise<void> {
    this.#isStarted = false;
    this.#cancelTimer?.();
    await this.#running;
  }

  #schedule(delayMs: number): void {
    this.#cancelTimer = this.#core.clock.after(delayMs, () => {
      this.#cancelTimer = undefined;
      this.#running = this.#run();
    });
  }

  async #run(): Promise<void> {
    const { clock, log, ownerEvents } = this.#core;
    const startedAt = clock.now();
    const { isBurst, isDue } = this.#throttle.check(startedAt, newestSeq(this.#core.store), this.isDraining);
    const hadNewTasks = countNewTasks(this.#core, this.#membership) > 0;
    this.#isWanted = this.#isAwaited = false;
    let pauseMs: number | null = null;
    try {
      const didWork = await this.#step(isDue);
      if (isDue && hadNewTasks) this.#throttle.published(startedAt, clock.now());
      if (this.#isAwaited) pauseMs = 0;
      else if (isBurst) pauseMs = didWork ? BURST_PAUSE_MS : BURST_CHECK_MS;
      else if (didWork) pauseMs = 0;
      else if (this.#isWanted || (hadNewTasks && !isDue)) pauseMs = GATHER_MS;
      if (this.problem !== null) ownerEvents.changed('status');
      this.problem = null;
    } catch (error) {
      if (!this.#multiplexer.closed) log.warn({ err: error }, 'publishing to the relay failed');
      this.problem = error instanceof IntrayError ? error.message : 'Publishing failed; the log says why.';
      pauseMs = RETRY_MS;
    }
    this.#running = undefined;
    if (pauseMs !== null && this.#isStarted) this.#schedule(pauseMs);
  }

  /** True if there may be more to do. */
  async #step(withNewTasks: boolean): Promise<boolean> {
    const core = this.#core;
    const isDirectoryStale =
      this.#membership.get()?.directoryDigest !== directoryDigest(core.directory.get());
    if (isDirectoryStale) await this.#publishDirectory();
    if (withNewTasks) await enqueueNewTasks(core, this.#membership, this.#welcome.contactCopies);
    const batch = this.#batcher.nextBatch();
    if (!batch) return isDirectoryStale;
    try {
      await this.#send(batch.replicas, batch.confirm);
    } catch (error) {
      if (error instanceof IntrayError && error.code === 'too_large') await this.#resetReplicas();
      throw error;
    }
    return true;
  }

  async #publishDirectory(): Promise<void> {
    const core = this.#core;
    const directory = core.directory.get();
    await this.#reporter.confirm();
    const { revokedKeyIds, expiredKeyIds } = await rpcCall(
      this.#multiplexer,
      { op: 'directory' },
      directoryAnswer,
      jsonBytes(directory),
    );
    await core.store.write((tx) => {
      for (const keyId of revokedKeyIds) revokeKey(tx, core, keyId);
      for (const keyId of expiredKeyIds) markExpired(tx, core, keyId);
      this.#batcher.reseal(tx, directory);
      this.#membership.update(tx, {
        directoryDigest: directoryDigest(directory),
        outOfOffice: JSON.stringify(directory.outOfOffice ?? null),
      });
    });
  }

  async #resetReplicas(): Promise<void> {
    await this.#core.store.write(queueAllReplicas);
    this.#batcher = new ReplicaBatcher(this.#core, this.#welcome);
    await this.#send([], undefined, true);
  }

  async #send(replicas: SealedReplica[], confirm?: (tx: Transaction) => void, reset = false): Promise<void> {
    const serial = Math.max(this.#membership.get()?.serial ?? 0, this.#welcome.published ?? 0) + 1;
    // The relay must never show a caller more than its token stands for.
    await this.#reporter.confirm();
    await rpcCall(this.#multiplexer, { op: 'copies', serial, reset }, noAnswer, packReplicas(replicas));
    await this.#core.store.write((tx) => {
      confirm?.(tx);
      this.#membership.update(tx, { serial });
    });
  }
}
