import { test } from 'vitest';
import { callerAt, eventually, startTestService } from '../../support/service.ts';

type Inbox = Awaited<ReturnType<typeof startTestService>>;

/** What a path may be unable to do. All but the last need the laptop to be there during the call. */
export type Ability =
  /** Says that a task is unknown, finished or in another context. */
  | 'judge tasks'
  /** ListTasks, a task's webhooks, and its delivery log. */
  | 'list'
  /** Holds a blocking send or an invoke until the reply. */
  | 'wait'
  /** Keeps one stream open across several of the owner's actions. */
  | 'follow'
  | 'upload'
  /** Shows a task to the anonymous caller that sent it. */
  | 'read anonymously'
  /** Reads back a task of several megabytes. */
  | 'read large tasks'
  | 'serve the origin card';

export interface Link {
  /** From `startTestService`. Whatever else keeps time on the path shares its clock. */
  inbox: Inbox;
  /** What callers put before `/a2a/`. */
  base: string;
  /**
   * Runs what the owner does, restarts and clock jumps included: not before the inbox has all the mail
   * sent so far, and settling only when callers can see the outcome.
   */
  withOwner?<Value>(work: () => Promise<Value>): Promise<Value>;
}

/** A way from callers to an inbox. */
export interface Path {
  name: string;
  /** Tests that need one of these are left out. */
  cannot?: Ability[];
  /** Starts a new inbox and the way to it, until the test ends. */
  start(options: Parameters<typeof startTestService>[0]): Promise<Link>;
}

export const directPath: Path = {
  name: 'direct',
  async start(options) {
    const inbox = await startTestService(options);
    return { inbox, base: new URL(inbox.address).origin };
  },
};

/** An inbox as a test uses it: callers come by the path, and the owner acts through `owner`. */
export async function startScene(path: Path = directPath, options: Parameters<Path['start']>[0] = {}) {
  const { inbox, base, withOwner = (work) => work() } = await path.start(options);
  const addressOf = (agent = 'main') => `${base}/a2a/ana/${agent}/`;
  const owner: Inbox['call'] = (name, input) => withOwner(() => inbox.call(name, input));
  return {
    inbox,
    base,
    address: addressOf(),
    addressOf,
    withOwner,
    owner,
    can: (ability: Ability) => !path.cannot?.includes(ability),
    async contact(name = 'bo', terms: { agent?: string; [term: string]: unknown } = {}) {
      const made = await owner('keys.create', { name, sendsPerMinute: 0, readsPerMinute: 0, ...terms });
      const caller = callerAt(addressOf(terms.agent), made.key);
      return { ...caller, key: made.key, keyId: made.id, contactId: made.contactId };
    },
    async stranger() {
      await withOwner(() => inbox.stranger());
      return callerAt(addressOf());
    },
    answer: (id: string, kind: 'reply' | 'ask' | 'update' | 'decline', text: string, more = {}) =>
      owner('tasks.answer', { id, kind, text, ...more }),
    /** Every task in the inbox. */
    stored: async () => (await owner('tasks.list', { folder: 'all', limit: 1000 })).items,
    restart: () =>
      withOwner(async () => {
        await inbox.restart();
        // `fetch` may not yet have seen its old connections close.
        await eventually(() => fetch(new URL('/healthz', inbox.address)));
      }),
    advance: (ms: number) => withOwner(async () => inbox.clock.advance(ms)),
  };
}

export type Scene = Awaited<ReturnType<typeof startScene>>;

/** Declares a test that gets a scene of its own, if the path can do what it needs. */
export type Check = (title: string, needs: Ability[], body: (scene: Scene) => Promise<void>) => void;

export function checksOn(path: Path): Check {
  return (title, needs, body) => {
    if (needs.some((ability) => path.cannot?.includes(ability))) return;
    test(title, async () => body(await startScene(path)));
  };
}
