// A laptop that has proved its handle, on the node that has its socket.
import { identify } from '../../a2a/admission/credentials.ts';
import { Refusal } from '../../contract/refusal.ts';
import type { IncomingCall, Outlet, ReadBody } from '../../tunnel/calls.ts';
import type { Channel } from '../../tunnel/channel.ts';
import { COPIES_CALL_BYTES, unpackCopies } from '../../tunnel/copies.ts';
import { DIRECTORY_BYTES, type RelayCall, type RequestHead } from '../../tunnel/protocol.ts';
import { storeCopies } from '../away/records.ts';
import { type Claim, changeClaim, readClaim } from '../claims.ts';
import type { Context } from '../context.ts';
import { type Rosters, storeDirectory } from '../directories.ts';
import { ANONYMOUS_LANE, laneOf, ownerPrefix } from '../names.ts';
import { Drain } from './drain.ts';
import { Line } from './line.ts';

/** The socket, as its link uses it. */
export interface Connection {
  channel: Channel;
  bytesRead(): number;
  /** Tells the laptop that another one has its handle, so that it stops dialling. */
  closeAsReplaced(): void;
}

export class Link {
  readonly handle: string;
  readonly drain: Drain;
  /** As this connection took it, but for the directory's digest, which is kept up. */
  claim: Claim;
  readonly #context: Context;
  readonly #rosters: Rosters;
  readonly #connection: Connection;
  readonly #line: Line;
  #isReady = false;

  constructor(context: Context, rosters: Rosters, connection: Connection, handle: string, claim: Claim) {
    const { clock, limits, log } = context;
    this.handle = handle;
    this.claim = claim;
    this.drain = new Drain(context, connection.channel, handle, claim.ownerId);
    this.#context = context;
    this.#rosters = rosters;
    this.#connection = connection;
    this.#line = new Line(connection.channel, {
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
        const copies = unpackCopies(await call.readBody(COPIES_CALL_BYTES));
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
        throw new Refusal('conflict', 'This connection has already said hello.');
    }
  }

  hear(): void {
    if (this.#line.hear()) this.#context.router.announce(this.handle);
  }

  /** Closes it unless it still speaks for the handle. */
  review(latest: Claim | null): void {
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
    const roster = await this.#rosters.of(this.handle, this.claim);
    const identity = roster && (await identify(roster, head));
    if (!identity || identity.kind === 'unknown') return false;
    return !(await this.drain.isClear(identity.kind === 'known' ? laneOf(identity.contact) : ANONYMOUS_LANE));
  }

  /** Null if another connection has taken over. */
  #change(fields: Partial<Claim>): Promise<Claim | null> {
    const { ownerId, turn } = this.claim;
    return changeClaim(this.#context.store, this.handle, (claim) =>
      claim.ownerId === ownerId && claim.turn === turn ? fields : null,
    );
  }

  /** What a replaced connection published may have been passed over, so it is not confirmed. */
  async #confirmTurn(): Promise<void> {
    const latest = await readClaim(this.#context.store, this.handle);
    this.review(latest);
    if (!latest || this.isClosed)
      throw new Refusal('unavailable', 'This connection no longer has the handle.');
    this.claim = latest;
  }

  async #takeDirectory(json: Buffer): Promise<{ revokedKeyIds: string[] }> {
    const revokedKeyIds = await storeDirectory(this.#context, this.handle, this.claim, json);
    await this.#confirmTurn();
    // A request that is under way on the away path is judged by the latest.
    if (this.#rosters.latest(this.claim.ownerId)) await this.#rosters.of(this.handle, this.claim);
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
      throw new Refusal(
        'conflict',
        'The relay still holds mail that this inbox could not take. Make room on the disk or in Requests, and leave again.',
      );
    this.#isReady = false;
    await store.clear(ownerPrefix(this.claim.ownerId));
    router.announce(this.handle);
    log.info({ handle: this.handle }, 'an owner has left');
  }
}
