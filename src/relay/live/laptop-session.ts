// A laptop that has proved its handle, on the node that has its socket.
import { authenticate } from '../../a2a/server/auth/authenticate.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { ResponseWriter } from '../../a2a/server/http-types.ts';
import type { IncomingCall } from '../../tunnel/transport/calls.ts';
import type { OutgoingBody } from '../../tunnel/transport/bodies.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { REPLICAS_CALL_BYTES, unpackReplicas } from '../../tunnel/task-replica.ts';
import {
  DIRECTORY_BYTES,
  type RelayCall,
  type RequestHead,
  type DirectoryAnswer,
} from '../../tunnel/protocol.ts';
import { storeReplicas } from '../away/records.ts';
import { type HandleRecord, changeHandleRecord, readHandleRecord } from '../handles/handle-registry.ts';
import type { RelayContext } from '../context.ts';
import { type DirectoryCache, storeDirectory } from '../handles/directories.ts';
import { ANONYMOUS_QUEUE, queueOf, ownerPrefix } from '../store/store-keys.ts';
import { handBack } from './hand-back.ts';
import { Drain } from './drain.ts';
import { type ForwardResult, RequestForwarder } from './request-forwarder.ts';

/** The laptop's WebSocket. */
export interface Connection {
  multiplexer: Multiplexer;
  bytesRead(): number;
}

export class LaptopSession {
  readonly handle: string;
  readonly drain: Drain;
  /** The handle's record as this session last read it. */
  record: HandleRecord;
  readonly #context: RelayContext;
  readonly #directories: DirectoryCache;
  readonly #connection: Connection;
  readonly #forwarder: RequestForwarder;
  #isReady = false;

  constructor(
    context: RelayContext,
    directories: DirectoryCache,
    connection: Connection,
    handle: string,
    record: HandleRecord,
  ) {
    const { clock, limits, log } = context;
    this.handle = handle;
    this.record = record;
    this.drain = new Drain(context, connection.multiplexer, handle, record.ownerId);
    this.#context = context;
    this.#directories = directories;
    this.#connection = connection;
    this.#forwarder = new RequestForwarder(connection.multiplexer, {
      clock,
      mostOpen: limits.ownerRequests,
      heard: connection.bytesRead,
      onSilent: () => log.info({ handle }, 'a laptop has gone silent'),
    });
  }

  get isClosed(): boolean {
    return this.#connection.multiplexer.closed;
  }

  async forward(head: RequestHead, body: OutgoingBody, response: ResponseWriter): Promise<ForwardResult> {
    if (!this.#isReady || !this.#forwarder.isUp) return 'not-sent';
    if (this.drain.hasMail && (await this.#wouldOvertake(head))) return 'not-sent';
    const { method, url, headers, arrival } = head;
    return this.#forwarder.forward({ op: 'request', method, url, headers, arrival }, body, response);
  }

  async answer(request: RelayCall, call: IncomingCall): Promise<unknown> {
    switch (request.op) {
      case 'token':
        return this.#takeToken(request);
      case 'recover':
        return handBack(this.#context.store, this.record.ownerId, this.#connection.multiplexer);
      case 'directory':
        return this.#takeDirectory(await call.readBody(DIRECTORY_BYTES));
      case 'copies': {
        const replicas = unpackReplicas(await call.readBody(REPLICAS_CALL_BYTES));
        await storeReplicas(this.#context, this.record, request, replicas);
        return this.#confirmGeneration();
      }
      case 'report':
        return this.#context.reports.take(this.record.ownerId);
      case 'collect':
        return this.#collect(request.contactId);
      case 'ready':
        if (request.clockAheadMs !== (this.record.clockAheadMs ?? 0))
          await this.#change({ clockAheadMs: request.clockAheadMs });
        await this.drain.start();
        this.#isReady = true;
        this.#context.router.announce(this.handle);
        return { waiting: this.drain.waiting };
      case 'time':
        return this.#context.clock.now();
      case 'leave':
        return this.#leave();
      default:
        throw new IntrayError('conflict', 'This connection has already said hello.');
    }
  }

  hear(): void {
    if (this.#forwarder.hear()) this.#context.router.announce(this.handle);
  }

  /** Closes the session if the handle was removed or suspended, or a newer connection has it. */
  review(latest: HandleRecord | null): void {
    const { ownerId, generation } = this.record;
    if (latest?.ownerId !== ownerId || latest.suspended || latest.generation > generation) this.close();
  }

  close(): void {
    this.#connection.multiplexer.close();
  }

  /** Call this once the connection has closed. */
  async closed(): Promise<void> {
    this.#forwarder.close();
    this.drain.close();
    await this.#change({ node: null, lastSeenAt: this.#context.clock.now() });
  }

  async #wouldOvertake(head: RequestHead): Promise<boolean> {
    const directoryIndex = await this.#directories.of(this.handle, this.record);
    const principal = directoryIndex && (await authenticate(directoryIndex, head));
    if (!principal || principal.kind === 'unknown') return false;
    const contact = principal.kind === 'known' ? principal.contact : undefined;
    // What a contact sends in the task that they began as a stranger is held with the strangers' mail.
    if ((!contact || contact.firstTaskHash) && !(await this.drain.isClear(ANONYMOUS_QUEUE))) return true;
    return contact !== undefined && !(await this.drain.isClear(queueOf(contact)));
  }

  /** Null if another connection has taken over. */
  #change(fields: Partial<HandleRecord>): Promise<HandleRecord | null> {
    const { ownerId, generation } = this.record;
    return changeHandleRecord(this.#context.store, this.handle, (record) =>
      record.ownerId === ownerId && record.generation === generation ? fields : null,
    );
  }

  /** Throws if a newer connection has the handle, because the store may then have ignored what this one published. */
  async #confirmGeneration(): Promise<void> {
    const latest = await readHandleRecord(this.#context.store, this.handle);
    this.review(latest);
    if (!latest || this.isClosed)
      throw new IntrayError('unavailable', 'This connection no longer has the handle.');
    this.record = latest;
  }

  async #takeToken({ position, received }: { position: number; received: number }): Promise<void> {
    const { token } = this.record;
    if (!token || !(await this.#change({ token: { ...token, position, received } })))
      await this.#confirmGeneration();
  }

  async #takeDirectory(json: Buffer): Promise<DirectoryAnswer> {
    const answer = await storeDirectory(this.#context, this.handle, this.record, json);
    await this.#confirmGeneration();
    // Refresh the cache, so that away requests in progress see a revocation at once.
    if (this.#directories.latest(this.record.ownerId)) await this.#directories.of(this.handle, this.record);
    return answer;
  }

  async #collect(contactId: string | null): Promise<{ stuckContactIds: string[] }> {
    if (!this.drain.hasMail) return { stuckContactIds: [] };
    const contacts = (await this.#directories.of(this.handle, this.record))?.directory.contacts ?? [];
    const only = contacts.filter(({ id }) => id === contactId).map(queueOf);
    const stuck = await this.drain.handOver(contactId === null ? undefined : only);
    const waiting = stuck.size > 0 ? contacts.filter((contact) => stuck.has(queueOf(contact))) : [];
    return { stuckContactIds: waiting.map(({ id }) => id) };
  }

  async #leave(): Promise<void> {
    const { store, router, log } = this.#context;
    await this.#change({ state: 'leaving' });
    await this.drain.findMail();
    await this.drain.idle();
    const isEmpty = !this.drain.hasMail;
    const changed = await this.#change(
      isEmpty ? { state: 'left', directoryDigest: null } : { state: 'active' },
    );
    if (!changed || !isEmpty)
      throw new IntrayError(
        'conflict',
        'The relay still holds mail that this inbox could not take. Make room on the disk, and leave again.',
      );
    this.#isReady = false;
    await store.clear(ownerPrefix(this.record.ownerId));
    router.announce(this.handle);
    log.info({ handle: this.handle }, 'an owner has left');
  }
}
