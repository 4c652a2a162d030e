import type { Backend, RequestContext, A2aRequestHandler, Tenant, Watcher } from '../../a2a/backend.ts';
import { agentNotFound } from '../../a2a/server/auth/authorize.ts';
import type { Directory } from '../../a2a/directory.ts';
import { asIntrayError } from '../../a2a/server/error-responses.ts';
import type { IncomingRequest, RequestHead, ResponseWriter } from '../../a2a/server/http-types.ts';
import { createRequestHandler } from '../../a2a/server/request-handler.ts';
import type { StreamDescription } from '../../a2a/server/subscriptions/stream-description.ts';
import { IntrayError } from '../../shared/errors.ts';
import { type HandleRecord, readHandleRecord } from '../handles/handle-registry.ts';
import type { RelayContext } from '../context.ts';
import type { DirectoryCache } from '../handles/directories.ts';
import type { LiveRouter } from '../live/live-router.ts';
import { away, AwayBackend, type AwayParts } from './backend.ts';
import { ContinuedStreamBackend, subscriptionFor } from './continued-stream.ts';
import { Mailbox } from './mailbox.ts';
import { resumeStream } from './resume.ts';
import { Sealers } from './sealers.ts';

/** A tenant that throws on any use, so that the request handler reports the error in the request's own binding. */
function failingTenant(error: IntrayError): Tenant {
  const refuse = (): never => {
    throw error;
  };
  return {
    directory: refuse,
    get backend(): Backend {
      return refuse();
    },
  };
}

/**
 * The away path: answers for an absent laptop, by running the laptop's own A2A request handler over the relay's
 * store.
 */
export class Away {
  readonly #context: RelayContext;
  readonly #directories: DirectoryCache;
  readonly #live: LiveRouter;
  readonly #requestHandler: A2aRequestHandler;
  readonly #parts: AwayParts;

  constructor(context: RelayContext, directories: DirectoryCache, live: LiveRouter) {
    this.#context = context;
    this.#directories = directories;
    this.#live = live;
    this.#requestHandler = createRequestHandler(context);
    this.#parts = {
      context,
      mailbox: new Mailbox(context),
      sealers: new Sealers(context.clock),
      tellOfMail: (handle, record, senderQueue) => live.tellOfMail(handle, record, senderQueue),
      resume: (handle, call, taskId, watcher) => this.#resume(handle, call, taskId, watcher),
    };
  }

  async answer(handle: string, request: IncomingRequest, response: ResponseWriter): Promise<void> {
    let backend: AwayBackend | undefined;
    const tenant = await this.#tenantFor(
      handle,
      (...owner) => (backend = new AwayBackend(this.#parts, ...owner)),
    );
    await this.#requestHandler.handle(tenant, backend?.body.tee(request) ?? request, response);
    await backend?.body.release();
  }

  /** Serves the rest of a stream that the laptop began for this request. */
  async continueStream(
    handle: string,
    head: RequestHead,
    stream: StreamDescription,
    response: ResponseWriter,
  ): Promise<void> {
    const tenant = await this.#tenantFor(
      handle,
      (...owner) => new ContinuedStreamBackend(stream.state, this.#parts, ...owner),
    );
    return this.#requestHandler.handle(tenant, subscriptionFor(handle, head, stream), response);
  }

  close(): void {
    this.#requestHandler.close();
  }

  /** Call this once no request is under way. */
  forgetKeys(): void {
    this.#parts.sealers.clear();
  }

  async #read(handle: string): Promise<{ record: HandleRecord; directory: Directory }> {
    const record = await readHandleRecord(this.#context.store, handle);
    if (!record) throw agentNotFound();
    if (record.state === 'left')
      throw agentNotFound('Its owner has left this relay. Ask them for their new address.');
    if (record.suspended)
      throw new IntrayError('forbidden', "The relay's operator has suspended this address.");
    const directoryIndex = await this.#directories.of(handle, record);
    if (!directoryIndex) throw away('has not yet been told who may call it');
    return { record, directory: directoryIndex.directory };
  }

  async #tenantFor(
    handle: string,
    backendFor: (record: HandleRecord, directory: Directory) => Backend,
  ): Promise<Tenant> {
    try {
      const { record, directory } = await this.#read(handle);
      return {
        // A key may be revoked while a body is arriving.
        directory: () => this.#directories.latest(record.ownerId) ?? directory,
        backend: backendFor(record, directory),
        clockAheadMs: record.clockAheadMs,
        onRejected: (event) => this.#context.reports.refused(record.ownerId, event),
      };
    } catch (error) {
      return failingTenant(asIntrayError(error, this.#context.log));
    }
  }

  #resume(handle: string, call: RequestContext, taskId: string, watcher: Watcher): () => void {
    const stopStream = resumeStream(this.#context, this.#live.forward, { handle, call, taskId, watcher });
    const stopReviewing = this.#context.router.listen(handle, () => {
      this.#read(handle).then(
        ({ directory }) => this.#requestHandler.directoryChanged(directory),
        (error: unknown) => {
          if (error instanceof IntrayError && error.details.retryAfterSeconds === undefined)
            watcher.refuse(error);
        },
      );
    });
    return () => {
      stopStream();
      stopReviewing();
    };
  }
}
