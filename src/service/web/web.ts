// Keeps the listener for devices in step with the setting `webPort`. Its code loads only once that is on.
import { type Settings, type Status, webBase } from '../../contract/settings.ts';
import type { Dispatch } from '../../inbox/dispatch.ts';
import type { Inbox } from '../../inbox/inbox.ts';
import { IntrayError, invalidField, messageOf } from '../../shared/errors.ts';
import { PORT_TRIES, randomPort, tryPort } from '../ports.ts';

const HOST = '127.0.0.1';

interface Web {
  /** A port that cannot be had does not stop the service. Returns the function that stops the listener. */
  start(): Promise<() => Promise<void>>;
  status(): Status['web'];
  /** Refuses a port that would not work, and returns once the listener has followed the change. */
  changeSettings(
    change: Partial<Settings>,
    store: (change: Partial<Settings>) => Settings | Promise<Settings>,
  ): Promise<Settings>;
  /** Throws if a link would lead to another program: one that has the port, or a relay that was joined at `webUrl`. */
  requireListening(): Promise<void>;
}

async function usablePort(wanted: number): Promise<number> {
  for (let tries = 1; ; tries++) {
    const port = wanted || randomPort();
    const problem = await tryPort(HOST, port);
    if (!problem) return port;
    if (wanted || tries === PORT_TRIES) throw invalidField('webPort', problem);
  }
}

/** A page at an address that callers also use would share its origin with whoever serves that one. */
function requireOwnOrigin({ membership }: Inbox, { webUrl, publicUrl }: Settings): void {
  if (webUrl === null) return;
  if (webUrl === URL.parse(membership.get()?.url ?? '')?.origin)
    throw invalidField('webUrl', "that is your relay's address, whose operator could change the page");
  if (webUrl === URL.parse(publicUrl ?? '')?.origin)
    throw invalidField(
      'webUrl',
      'callers use that address, so give devices a host name or a port of their own',
    );
}

export function createWeb(inbox: Inbox, dispatch: Dispatch): Web {
  const { settings, log, ownerEvents } = inbox;
  let listener: { port: number; stop(): Promise<void> } | undefined;
  let problem: string | null = null;
  let isStopped = false;
  let following = Promise.resolve();

  async function listenAsSet(): Promise<void> {
    const port = isStopped ? null : settings.get().webPort;
    if (listener?.port === port) return;
    await listener?.stop();
    listener = undefined;
    problem = null;
    if (port === null) return;
    try {
      const { startWebListener } = await import('./listener.ts');
      listener = { port, stop: await startWebListener(inbox, dispatch, HOST, port) };
    } catch (error) {
      log.warn({ err: error, port }, 'devices cannot be served');
      problem = `Devices cannot be served: ${(await tryPort(HOST, port)) ?? messageOf(error)}.`;
    }
    ownerEvents.changed('status');
  }

  const follow = (): Promise<void> => (following = following.then(listenAsSet));

  return {
    async start() {
      await follow();
      return () => {
        isStopped = true;
        return follow();
      };
    },

    status() {
      const url = webBase(settings.get());
      return url === null ? undefined : { url, problem };
    },

    async changeSettings(change, store) {
      const { webPort, webUrl, publicUrl } = change;
      if (webUrl || publicUrl) requireOwnOrigin(inbox, { ...settings.get(), ...change });
      const isNewPort = webPort != null && webPort !== listener?.port;
      const stored = await store(isNewPort ? { ...change, webPort: await usablePort(webPort) } : change);
      if (webPort !== undefined) await follow();
      return stored;
    },

    async requireListening() {
      requireOwnOrigin(inbox, settings.get());
      await follow();
      if (problem)
        throw new IntrayError('unavailable', problem, {
          hint: '`intray settings set web-port 0` takes a free one.',
        });
    },
  };
}
