import { SECOND } from '../../shared/clock.ts';
import type { Hello } from '../../tunnel/protocol.ts';
import { type HandleRecord, readHandleRecord, takeHandle } from '../handles/handle-registry.ts';
import type { RelayContext } from '../context.ts';
import type { DirectoryCache } from '../handles/directories.ts';
import type { Notice, RouterEvents } from '../store/router.ts';
import { mapConcurrently, storeUnavailable } from '../store/store.ts';
import type { Forward } from './request-forwarder.ts';
import { type Connection, LaptopSession } from './laptop-session.ts';
import { Peers } from './peers.ts';
import { createTunnelServer, type TunnelServer } from './tunnel-server.ts';

const REVIEW_RETRY_MS = SECOND;

/** The live path: this node's laptops, and the way to those of other nodes. */
export class LiveRouter {
  readonly tunnels: TunnelServer;
  readonly #context: RelayContext;
  readonly #directoryIndexes: DirectoryCache;
  readonly #peers: Peers;
  readonly #links = new Map<string, LaptopSession>();

  readonly events: RouterEvents = {
    wire: (wire) => this.#peers.accept(wire),
    notice: (notice) => this.#take(notice),
    review: () => void mapConcurrently([...this.#links.values()], (link) => this.#review(link)),
  };

  constructor(context: RelayContext, directoryIndexes: DirectoryCache) {
    this.#context = context;
    this.#directoryIndexes = directoryIndexes;
    this.#peers = new Peers(context, async (handle, head, body, outlet) =>
      Boolean(await this.#links.get(handle)?.pass(head, body, outlet)),
    );
    this.tunnels = createTunnelServer(context, {
      open: (connection, hello) => this.#open(connection, hello),
      closed: (link) => this.#closed(link),
    });
  }

  get laptops(): number {
    return this.#links.size;
  }

  readonly pass: Forward = async (handle, head, body, outlet) => {
    const link = this.#links.get(handle);
    if (link) return link.pass(head, body, outlet);
    const { store, router } = this.#context;
    const claim = await readHandleRecord(store, handle);
    if (!claim?.node || claim.node === router.node || claim.suspended) return false;
    return this.#peers.pass(claim.node, handle, head, body, outlet);
  };

  /** Rejects if a node may have the laptop and cannot be told, since its next request could overtake the letter. */
  async tellOfMail(handle: string, { node }: HandleRecord, lane: string): Promise<void> {
    const { router } = this.#context;
    this.#take({ handle, lane });
    if (node && node !== router.node)
      await router.notify(node, { handle, lane }).catch(() => Promise.reject(storeUnavailable()));
  }

  close(): void {
    this.tunnels.close();
    this.#peers.close();
  }

  #take({ handle, lane }: Notice): void {
    const link = this.#links.get(handle);
    if (link && lane === undefined) void this.#review(link);
    else if (link && lane !== undefined) link.drain.add(lane);
  }

  async #review(link: LaptopSession): Promise<void> {
    const { store, clock } = this.#context;
    if (link.isClosed) return;
    try {
      link.review(await readHandleRecord(store, link.handle));
      await link.drain.findMail();
    } catch {
      if (!link.isClosed) clock.after(REVIEW_RETRY_MS, () => void this.#review(link));
    }
  }

  async #open(connection: Connection, hello: Hello): Promise<LaptopSession> {
    const { router, log } = this.#context;
    const { handle } = hello;
    const { claim, before } = await takeHandle(this.#context, hello);
    const link = new LaptopSession(this.#context, this.#directoryIndexes, connection, handle, claim);
    const rival = this.#links.get(handle);
    rival?.review(claim);
    if (rival && !rival.isClosed) link.review(rival.claim);
    else this.#links.set(handle, link);
    // A node that misses this finds out when its own connection next publishes or falls silent.
    if (before?.node && before.node !== router.node)
      await router.notify(before.node, { handle }).catch(() => {});
    log.info({ handle }, before ? 'a laptop has connected' : 'a handle was claimed');
    return link;
  }

  #closed(link: LaptopSession): void {
    const { handle } = link;
    if (this.#links.get(handle) === link) this.#links.delete(handle);
    this.#context.log.info({ handle }, 'a laptop has disconnected');
    // A claim that still names this node only makes others ask it in vain.
    link.closed().catch(() => {});
  }
}
