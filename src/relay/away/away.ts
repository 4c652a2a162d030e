import type { Backend, Call, Front, Site, Watcher } from '../../a2a/backend.ts';
import { agentNotFound } from '../../a2a/admission/admit.ts';
import type { Directory } from '../../a2a/directory.ts';
import { asRefusal } from '../../a2a/errors.ts';
import type { IncomingRequest, Reply } from '../../a2a/exchange.ts';
import { createFront } from '../../a2a/front.ts';
import { Refusal } from '../../contract/refusal.ts';
import { type Claim, readClaim } from '../claims.ts';
import type { Context } from '../context.ts';
import type { Rosters } from '../directories.ts';
import type { Live } from '../live/live.ts';
import { away, AwayBackend, type AwayParts } from './backend.ts';
import { Mailbox } from './mailbox.ts';
import { resumeStream } from './resume.ts';

/** Lets the front give a refusal in the request's own binding. */
function refusingSite(refusal: Refusal): Site {
  const refuse = (): never => {
    throw refusal;
  };
  return {
    directory: refuse,
    get backend(): Backend {
      return refuse();
    },
  };
}

/** The away path: the laptop's own A2A front, over what the relay has stored. */
export class Away {
  readonly #context: Context;
  readonly #rosters: Rosters;
  readonly #live: Live;
  readonly #front: Front;
  readonly #parts: AwayParts;

  constructor(context: Context, rosters: Rosters, live: Live) {
    this.#context = context;
    this.#rosters = rosters;
    this.#live = live;
    this.#front = createFront(context);
    this.#parts = {
      context,
      mailbox: new Mailbox(context),
      tellOfMail: (handle, claim, lane) => live.tellOfMail(handle, claim, lane),
      resume: (handle, call, taskId, watcher) => this.#resume(handle, call, taskId, watcher),
    };
  }

  async answer(handle: string, request: IncomingRequest, reply: Reply): Promise<void> {
    let site: Site;
    try {
      site = await this.#siteOf(handle);
    } catch (error) {
      return this.#front.handle(refusingSite(asRefusal(error, this.#context.log)), request, reply);
    }
    return this.#front.handle(site, request, reply);
  }

  close(): void {
    this.#front.close();
  }

  async #read(handle: string): Promise<{ claim: Claim; directory: Directory }> {
    const claim = await readClaim(this.#context.store, handle);
    if (!claim) throw agentNotFound();
    if (claim.state === 'left')
      throw agentNotFound('Its owner has left this relay. Ask them for their new address.');
    if (claim.suspended) throw new Refusal('forbidden', "The relay's operator has suspended this address.");
    const roster = await this.#rosters.of(handle, claim);
    if (!roster) throw away('has not yet been told who may call it');
    return { claim, directory: roster.directory };
  }

  async #siteOf(handle: string): Promise<Site> {
    const { claim, directory } = await this.#read(handle);
    return {
      // A key may be revoked while a body is arriving.
      directory: () => this.#rosters.latest(claim.ownerId) ?? directory,
      backend: new AwayBackend(this.#parts, claim, directory),
    };
  }

  #resume(handle: string, call: Call, taskId: string, watcher: Watcher): () => void {
    const stopStream = resumeStream(this.#context, this.#live.pass, { handle, call, taskId, watcher });
    const stopReviewing = this.#context.router.listen(handle, () => {
      this.#read(handle).then(
        ({ directory }) => this.#front.directoryChanged(directory),
        (error: unknown) => {
          if (error instanceof Refusal && error.details.retryAfterSeconds === undefined)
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
