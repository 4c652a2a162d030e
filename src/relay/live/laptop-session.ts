// A laptop that has proved its handle, on the node that has its socket.
import { authenticate } from '../../a2a/server/auth/authenticate.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { IncomingCall, Outlet, ReadBody } from '../../tunnel/transport/calls.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { REPLICAS_CALL_BYTES, unpackReplicas } from '../../tunnel/task-replica.ts';
import { DIRECTORY_BYTES, type RelayCall, type RequestHead } from '../../tunnel/protocol.ts';
import { storeCopies } from '../away/records.ts';
import { type HandleRecord, changeHandleRecord, readHandleRecord } from '../handles/handle-registry.ts';
import type { RelayContext } from '../context.ts';
import { type DirectoryCache, storeDirectory } from '../handles/directories.ts';
import { ANONYMOUS_QUEUE, queueOf, ownerPrefix } from '../store/store-keys.ts';
import { Drain } from './drain.ts';
import { RequestForwarder } from './request-forwarder.ts';

/** The socket, as its link uses it. */
export interface Connection {
  channel: Multiplexer;
  bytesRead(): number;
  /** Tells the laptop that another one has its handle, so that it stops dialling. */
  closeAsReplaced(): void;
}

export class LaptopSession {
  readonly handle: string;
  readonly drain: Drain;
  /** As this connection took it, but for the directory's digest, which is kept up. */
  claim: HandleRecord;
  readonly #context: RelayContext;
  readonly #directoryIndexes: DirectoryCache;
  readonly #connection: Connection;
  readonly #line: RequestForwarder;
  #isReady = false;

  constructor(
    context: RelayContext,
    directoryIndexes: DirectoryCache,
    connection: Connection,
    handle: string,
    claim: HandleRecord,
  ) {
    const { clock, limits, log } = context;
    this.handle = handle;
    this.claim = claim;
    this.drain = new Drain(context, connection.channel, handle, claim.ownerId);
    this.#context = context;
    this.#directoryIndexes = directoryIndexes;
    this.#connection = connection;
    this.#line = new RequestForwarder(connection.channel, {
      clock,
      mostOpen: limits.ownerRequests,
      heard: connection.bytesRead,
      onSilent: () => log.info({ handle }, 'a laptop has gone silent'),
    });
  }

  get isClosed(): boolean {
    return this.#connection.channel.closed;
  }

  async pass(head: RequestHead, body: Buffer | ReadBody, outlet: Outlet): Promise<boolean> {
    if (!this.#isReady || !this.#line.isUp) return false;
    if (this.drain.hasMail && (await this.#wouldOvertake(head))) return false;
    const { method, url, headers, arrival } = head;
    return this.#line.pass({ op: 'request', method, url, headers, arrival }, body, outlet);
  }

  async answer(what: RelayCall, call: IncomingCall): Promise<unknown> {
    switch (what.op) {
      case 'directory':
        return this.#takeDirectory(await call.readBody(DIRECTORY_BYTES));
      case 'copies': {
        const copies = unpackReplicas(await call.readBody(REPLICAS_CALL_BYTES));
        await storeCopies(this.#context, this.claim, what, copies);
        return this.#confirmTurn();
      }
      case 'ready':
        await this.drain.start();
        this.#isReady = true;
        this.#context.router.announce(this.handle);
        return { waiting: this.drain.waiting };
      case 'leave':
        return this.#leave();
      default:
        throw new IntrayError('conflict', 'This connection has already said hello.');
    }
  }

  hear(): void {
    if (this.#line.hear()) this.#context.router.announce(this.handle);
  }

  /** Closes it unless it still speaks for the handle. */
  review(latest: HandleRecord | null): void {
    const { ownerId, turn, instance } = this.claim;
    if (latest?.ownerId !== ownerId || latest.suspended) this.close();
    else if (latest.turn > turn && latest.instance !== instance) this.#connection.closeAsReplaced();
    else if (latest.turn > turn) this.close();
  }

  close(): void {
    this.#connection.channel.close();
  }

  /** Call it once the channel has closed. */
  async closed(): Promise<void> {
    this.#line.close();
    this.drain.close();
    await this.#change({ node: null, lastSeenAt: this.#context.clock.now() });
  }

  async #wouldOvertake(head: RequestHead): Promise<boolean> {
    const directoryIndex = await this.#directoryIndexes.of(this.handle, this.claim);
    const identity = directoryIndex && (await authenticate(directoryIndex, head));
    if (!identity || identity.kind === 'unknown') return false;
    return !(await this.drain.isClear(
      identity.kind === 'known' ? queueOf(identity.contact) : ANONYMOUS_QUEUE,
    ));
  }

  /** Null if another connection has taken over. */
  #change(fields: Partial<HandleRecord>): Promise<HandleRecord | null> {
    const { ownerId, turn } = this.claim;
    return changeHandleRecord(this.#context.store, this.handle, (claim) =>
      claim.ownerId === ownerId && claim.turn === turn ? fields : null,
    );
  }

  /** What a replaced connection published may have been passed over, so it is not confirmed. */
  async #confirmTurn(): Promise<void> {
    const latest = await readHandleRecord(this.#context.store, this.handle);
    this.review(latest);
    if (!latest || this.isClosed)
      throw new IntrayError('unavailable', 'This connection no longer has the handle.');
    this.claim = latest;
  }

  async #takeDirectory(json: Buffer): Promise<{ revokedKeyIds: string[] }> {
    const revokedKeyIds = await storeDirectory(this.#context, this.handle, this.claim, json);
    await this.#confirmTurn();
    // A request that is under way on the away path is judged by the latest.
    if (this.#directoryIndexes.latest(this.claim.ownerId))
      await this.#directoryIndexes.of(this.handle, this.claim);
    return { revokedKeyIds };
  }

  async #leave(): Promise<void> {
    const { store, router, log } = this.#context;
    await this.#change({ state: 'leaving' });
    await this.drain.findMail();
    await this.drain.rest();
    const isEmpty = !this.drain.hasMail;
    if (
      !(await this.#change(isEmpty ? { state: 'left', directoryDigest: null } : { state: 'active' })) ||
      !isEmpty
    )
      throw new IntrayError(
        'conflict',
        'The relay still holds mail that this inbox could not take. Make room on the disk or in Requests, and leave again.',
      );
    this.#isReady = false;
    await store.clear(ownerPrefix(this.claim.ownerId));
    router.announce(this.handle);
    log.info({ handle: this.handle }, 'an owner has left');
  }
}
