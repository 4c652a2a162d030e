import { SECOND } from '../../shared/clock.ts';
import type { RelayToken, Hello } from '../../tunnel/protocol.ts';
import { type HandleRecord, readHandleRecord, takeHandle } from '../handles/handle-registry.ts';
import type { RelayContext } from '../context.ts';
import type { DirectoryCache } from '../handles/directories.ts';
import type { Notification, RouterEvents } from '../store/router.ts';
import { mapConcurrently, storeUnavailable } from '../store/store.ts';
import type { Forward } from './request-forwarder.ts';
import { type Connection, LaptopSession } from './laptop-session.ts';
import { Peers } from './peers.ts';
import { createTunnelServer, type TunnelServer } from './tunnel-server.ts';

const REVIEW_RETRY_MS = SECOND;

/** The live path: forwards a request to its laptop, whether that is connected to this node or to another. */
export class LiveRouter {
  readonly tunnels: TunnelServer;
  readonly #context: RelayContext;
  readonly #directories: DirectoryCache;
  readonly #peers: Peers;
  readonly #sessions = new Map<string, LaptopSession>();

  readonly events: RouterEvents = {
    transport: (transport) => this.#peers.accept(transport),
    notification: (notification) => this.#take(notification),
    review: () => void mapConcurrently([...this.#sessions.values()], (session) => this.#review(session)),
  };

  constructor(context: RelayContext, directories: DirectoryCache) {
    this.#context = context;
    this.#directories = directories;
    this.#peers = new Peers(
      context,
      async (handle, head, body, response) =>
        this.#sessions.get(handle)?.forward(head, body, response) ?? 'not-sent',
    );
    this.tunnels = createTunnelServer(context, {
      open: (connection, hello) => this.#open(connection, hello),
      closed: (session) => this.#closed(session),
    });
  }

  get laptops(): number {
    return this.#sessions.size;
  }

  readonly forward: Forward = async (handle, head, body, response) => {
    const session = this.#sessions.get(handle);
    if (session) return session.forward(head, body, response);
    const { store, router } = this.#context;
    const record = await readHandleRecord(store, handle);
    if (!record?.node || record.node === router.node || record.suspended) return 'not-sent';
    return this.#peers.forward(record.node, handle, head, body, response);
  };

  /**
   * Tells the laptop's node of new held mail. Rejects if that node does not answer, since the sender's next
   * request could then overtake the held one.
   */
  async tellOfMail(handle: string, { node }: HandleRecord, senderQueue: string): Promise<void> {
    const { router } = this.#context;
    this.#take({ handle, senderQueue });
    if (node && node !== router.node)
      await router.notify(node, { handle, senderQueue }).catch(() => Promise.reject(storeUnavailable()));
  }

  close(): void {
    this.tunnels.close();
    this.#peers.close();
  }

  #take({ handle, senderQueue }: Notification): void {
    const session = this.#sessions.get(handle);
    if (senderQueue !== undefined) session?.drain.add(senderQueue);
    else if (session) void this.#review(session);
  }

  async #review(session: LaptopSession): Promise<void> {
    const { store, clock } = this.#context;
    if (session.isClosed) return;
    try {
      session.review(await readHandleRecord(store, session.handle));
      await session.drain.findMail();
    } catch {
      if (!session.isClosed) clock.after(REVIEW_RETRY_MS, () => void this.#review(session));
    }
  }

  async #open(connection: Connection, hello: Hello): Promise<LaptopSession | { held: RelayToken[] }> {
    const { router, log } = this.#context;
    const { handle } = hello;
    const taken = await takeHandle(this.#context, hello);
    if ('held' in taken) return taken;
    const { record, before } = taken;
    const session = new LaptopSession(this.#context, this.#directories, connection, handle, record);
    const previous = this.#sessions.get(handle);
    previous?.review(record);
    if (previous && !previous.isClosed) session.review(previous.record);
    else this.#sessions.set(handle, session);
    // A node that misses this finds out when its own connection next publishes or falls silent.
    if (before?.node && before.node !== router.node)
      await router.notify(before.node, { handle }).catch(() => {});
    log.info({ handle }, before ? 'a laptop has connected' : 'a handle was registered');
    return session;
  }

  #closed(session: LaptopSession): void {
    const { handle } = session;
    if (this.#sessions.get(handle) === session) this.#sessions.delete(handle);
    this.#context.log.info({ handle }, 'a laptop has disconnected');
    // If this write fails, the record still names this node, which only costs other nodes a wasted call.
    session.closed().catch(() => {});
  }
}
