// The real service and the real relay in this process, the line between them, and what can befall each.
import { EventEmitter, once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { syncBuiltinESMExports } from 'node:module';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import threads from 'node:worker_threads';
import Database from 'better-sqlite3';
import { existingInboxAt, takeOver } from '../../src/inbox/backup/existing-inbox.ts';
import { invite } from '../../src/relay/operator.ts';
import { type Relay, startRelay } from '../../src/relay/relay.ts';
import { openCluster } from '../../src/relay/store/open.ts';
import { closeCluster } from '../../src/relay/store/router.ts';
import { type Service, startService } from '../../src/service/service.ts';
import { DAY } from '../../src/shared/clock.ts';
import { MB } from '../../src/shared/limits.ts';
import { startCable } from '../relay/cable.ts';
import { callsTo } from '../support/files.ts';
import { Time } from './time.ts';

/** A thread costs more than a whole history, and those of the search index and of checkpoints bear on no rule. */
class IdleWorker extends EventEmitter {
  postMessage(command: { do: string } | null) {
    const answer = command?.do === 'purge' && Number.MAX_SAFE_INTEGER;
    setImmediate(() => this.emit(command?.do === 'close' ? 'exit' : 'message', answer));
  }
  terminate() {}
}

function replaceWorker(Worker: unknown) {
  Object.assign(threads, { Worker });
  syncBuiltinESMExports();
}

/** A database's files at one moment, as a kill would leave them. */
export type Disk = [suffix: string, bytes: Buffer][];

const readDisk = (path: string): Disk =>
  ['', '-wal'].filter((end) => existsSync(path + end)).map((end) => [end, readFileSync(path + end)]);

function writeDisk(path: string, disk: Disk) {
  for (const end of ['-wal', '-shm']) rmSync(path + end, { force: true });
  for (const [end, bytes] of disk) writeFileSync(path + end, bytes);
}

export interface StoredTask {
  id: string;
  state: string;
  bucket: string;
  /** The JSON of the caller's messages, with their places among all that the inbox has stored. */
  messages: { seq: number; json: string }[];
  notes: string;
}

export class World {
  readonly time = new Time(() => this.cable?.activity() ?? 0);
  /** Faults that the service or the relay logged. */
  readonly errors: string[] = [];
  cable: Awaited<ReturnType<typeof startCable>>;
  line: 'up' | 'cut' | 'stalled' = 'up';
  laptop: 'on' | 'quitting' | 'asleep' | 'off' = 'off';
  wasConnectedAtQuit = false;
  home: string;
  localUrl: string;
  /** Serves callers' webhooks and the responder's model. */
  outsideHost: string;
  service: Service;
  relay: Relay;
  readonly #folder: string;
  readonly #outside = createServer();
  readonly #realWorker = threads.Worker;
  #relayLog = this.#newLog();
  #laptopLog = this.#newLog();
  #homes = 0;
  /** It stays open between events, since reading the schema costs more than most of them. */
  #reader: Database.Database | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** A process that has been killed logs nothing. */
  #newLog() {
    const log = {
      isDead: false,
      info() {},
      warn() {},
      error: ({ err }: { err?: Error }, message: string) => {
        if (!log.isDead) this.errors.push(`${message}: ${err?.stack}`);
      },
    };
    return log;
  }

  get #relayOptions() {
    return { data: join(this.#folder, 'relay'), log: this.#relayLog, clock: this.time.relay };
  }

  get #relayFile() {
    return join(this.#relayOptions.data, 'relay.db');
  }

  async open(serveOutside: RequestListener) {
    replaceWorker(IdleWorker);
    // A process that was killed reaches nobody.
    this.#outside.on('request', (request, response) =>
      this.laptop === 'off' ? response.destroy() : serveOutside(request, response),
    );
    await once(this.#outside.listen(0, '127.0.0.1'), 'listening');
    this.outsideHost = `127.0.0.1:${(this.#outside.address() as AddressInfo).port}`;
    this.cable = await startCable(() => this.relay.url);
    await this.#startRelay();
    const cluster = await openCluster(this.#relayOptions, this.#relayLog);
    const { code } = await invite(cluster, { lastsMs: DAY, now: this.time.now });
    await closeCluster(cluster);
    await this.start(this.newHome());
    await this.call('relay.connect', { url: this.cable.url, invite: code });
  }

  async close() {
    this.cable.cut();
    if (this.laptop !== 'off') await this.kill();
    await this.time.finish(this.relay.stop());
    this.cable.close();
    this.#closeReader();
    this.#outside.close().closeAllConnections();
    replaceWorker(this.#realWorker);
  }

  call = (name: string, input = {}) => this.time.finish(callsTo(this.service)(name, input));

  status = async () => (await this.service.call({ kind: 'owner' }, 'status.get', {})).relay;

  /** With `disk`, it is a copy of the data folder that this came from. */
  newHome(disk: Disk = []) {
    const home = join(this.#folder, `home-${++this.#homes}`);
    mkdirSync(home);
    // A reserve that is there already need not be written.
    writeFileSync(join(home, 'reserve'), '');
    truncateSync(join(home, 'reserve'), 8 * MB);
    writeDisk(join(home, 'inbox.db'), disk);
    return home;
  }

  inboxDisk = (home = this.home) => readDisk(join(home, 'inbox.db'));
  relayDisk = () => readDisk(this.#relayFile);

  /** All of a restore but the decryption, which is slow on purpose. */
  restore(backup: Disk, replaces: boolean) {
    const home = this.newHome(backup);
    const incumbent = existingInboxAt(join(replaces ? this.home : this.#folder, 'inbox.db'));
    takeOver(join(home, 'inbox.db'), incumbent, this.time.laptop.now());
    return home;
  }

  async start(home = this.home) {
    this.home = home;
    this.laptop = 'on';
    this.time.laptop.isRunning = true;
    this.service = await startService({
      home,
      port: 0,
      handle: 'ana',
      clock: this.time.laptop,
      log: (this.#laptopLog = this.#newLog()),
      cliCommand: { command: 'intray', args: [] },
      lookup: () => Promise.reject(new Error('No name resolves here.')),
    });
    this.localUrl = new URL((await this.call('status.get')).address).origin;
  }

  async quit() {
    if (this.laptop === 'on') {
      this.wasConnectedAtQuit = (await this.status()).state === 'connected';
      this.laptop = 'quitting';
    }
    this.#closeReader();
    await this.time.finish(this.service.stop());
    await this.time.settle();
    this.laptop = 'off';
    this.time.laptop.timers.clear();
    this.time.laptop.isRunning = false;
  }

  /** The service is cut off from everything while it stops, and then its disk is put back as it was. */
  async kill() {
    const disk = this.inboxDisk();
    this.#laptopLog.isDead = true;
    this.laptop = 'off';
    this.time.laptop.isRunning = true;
    this.cable.cut();
    await this.quit();
    writeDisk(join(this.home, 'inbox.db'), disk);
    this.setLine(this.line);
  }

  async sleep() {
    this.cable.stall();
    await this.time.settle();
    this.laptop = 'asleep';
    this.time.laptop.isRunning = false;
  }

  /** Without a desktop, nothing tells the service. */
  wake(isTold: boolean) {
    this.laptop = 'on';
    this.time.laptop.isRunning = true;
    if (isTold) this.service.wake();
    this.setLine(this.line);
  }

  setLine(line: World['line']) {
    this.line = line;
    if (line === 'cut') this.cable.cut();
    else if (line === 'stalled' || this.laptop === 'asleep') this.cable.stall();
    else this.cable.mend();
  }

  async #startRelay() {
    this.#relayLog = this.#newLog();
    this.relay = await startRelay({ ...this.#relayOptions, port: 0, publicUrl: this.cable.url });
  }

  /** Kills the relay, and starts it on what its disk held then or on a backup. */
  async restartRelay(disk = this.relayDisk()) {
    this.#relayLog.isDead = true;
    this.cable.cut();
    await this.time.finish(this.relay.stop());
    writeDisk(this.#relayFile, disk);
    await this.#startRelay();
    this.setLine(this.line);
  }

  /** What an inbox has on its disk. */
  read(home = this.home) {
    const path = join(home, 'inbox.db');
    if (this.#reader?.name !== path) this.#closeReader();
    const db = (this.#reader ??= new Database(path, { readonly: true }));
    const all = (query: string) => db.prepare<[], any>(query).all();
    const entries = Map.groupBy(all('SELECT * FROM entries ORDER BY seq'), (entry) => entry.taskSeq);
    const tasks = all('SELECT seq, id, state, bucket FROM tasks').map(({ seq, ...task }): StoredTask => {
      const own = entries.get(seq) ?? [];
      return {
        ...task,
        messages: own
          .filter(({ side }) => side === 'them')
          .map((one) => ({ seq: one.seq, json: one.message })),
        notes: own.map(({ note }) => note ?? '').join('\n'),
      };
    });
    return { tasks, keyIds: new Set<string>(all('SELECT id FROM keys').map(({ id }) => id)) };
  }

  #closeReader() {
    this.#reader?.close();
    this.#reader = undefined;
  }
}
