// The laptop's side of the relay: connecting, leaving, and the status that the owner sees.
import type { A2aRequestHandler } from '../../a2a/backend.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { RelayStatus } from '../../contract/relay.ts';
import { SECOND } from '../../shared/clock.ts';
import type { Handlers } from '../../inbox/core/handlers.ts';
import type { Inbox } from '../../inbox/inbox.ts';
import { Dialler } from './dialler.ts';
import { examine } from '../doctor/doctor.ts';
import { readInvitation } from './pasted-invitation.ts';
import { createReplayer } from './replay.ts';
import { countUnpublished } from '../../inbox/replication/publisher.ts';

/** How long quitting waits for the relay to get the latest replies. */
const FLUSH_ON_QUIT_MS = 2 * SECOND;

export interface Uplink {
  /** Called once the endpoint listens. */
  start(): void;
  status: () => RelayStatus;
  /** The laptop is about to sleep: sends the answers that are in their undo window, and publishes them at once. */
  suspend(): Promise<void>;
  handlers: Handlers<`relay.${string}` | 'doctor.run'>;
}

export function createUplink(inbox: Inbox, requestHandler: A2aRequestHandler): Uplink {
  const { store, clock, directory, lifecycle, membership, endings, streams, gate } = inbox;
  const replay = createReplayer(inbox);
  const dialler = new Dialler({ inbox, requestHandler, membership, replay });

  const publishSoon = (): void => dialler.session?.publisher?.soon();
  membership.onUnpublished(publishSoon);
  directory.onChange(publishSoon);
  const isHalted = (): boolean => dialler.isBehind || membership.get()?.mustRecover === 1;
  gate.haltWhile(isHalted);
  gate.onChange(() => inbox.ownerEvents.changed('status'));
  endings.onAwaited(() => dialler.session?.publisher?.hurry());

  function status(): RelayStatus {
    const url = membership.get()?.url ?? null;
    const session = url !== null && dialler.session?.isConnected ? dialler.session : undefined;
    return {
      state: url === null ? 'none' : session ? 'connected' : 'connecting',
      url,
      roundTripMs: session?.roundTripMs ?? null,
      problem: url === null || session ? null : dialler.problem,
      stopped: url !== null && dialler.isBehind,
      behind: url === null ? null : dialler.behind,
      refused: url !== null && !session && dialler.isRefused,
      outOfReach: gate.isOutOfReach() && !isHalted(),
      backlog: session?.backlog ?? null,
      unpublished: countUnpublished(inbox, membership),
    };
  }

  async function flushAndClose(): Promise<void> {
    const { session } = dialler;
    const cancel = clock.after(FLUSH_ON_QUIT_MS, () => session?.close());
    // What is left stays stored, for the next start.
    await session?.publisher?.flush().catch(() => {});
    if (session?.isConnected) await endings.confirmed();
    cancel();
    await dialler.close();
    endings.stopWaiting();
    await streams.released();
  }

  async function collectAndLeave(url: string): Promise<void> {
    try {
      if (dialler.isBehind) throw new IntrayError('conflict', dialler.problem ?? '');
      if (!dialler.session?.isConnected) await dialler.connect(url);
      await dialler.session?.leave();
    } catch (error) {
      dialler.redial();
      if (!(error instanceof IntrayError)) throw error;
      const hint = 'To leave all the same, and give up any mail that the relay holds, force it (--force).';
      throw new IntrayError(error.code, error.message, { hint });
    }
  }

  return {
    start() {
      lifecycle.onWake(() => dialler.wake());
      lifecycle.onStop(flushAndClose);
      dialler.redial();
    },
    status,
    async suspend() {
      await inbox.pending.sendAll();
      dialler.session?.publisher?.hurry();
    },
    handlers: {
      async 'relay.connect'(given) {
        const { url, invite } = readInvitation(given);
        const joined = membership.get()?.url ?? url;
        if (joined !== url)
          throw new IntrayError(
            'conflict',
            `This inbox already uses the relay at ${joined}. Leave that first, which collects its mail.`,
            { field: 'url', hint: '`intray disconnect` does that.' },
          );
        if (!dialler.session?.isConnected) await dialler.connect(url, { invite });
        return status();
      },

      async 'relay.leave'({ force }) {
        const url = membership.get()?.url;
        if (url === undefined) return status();
        if (!force) await collectAndLeave(url);
        else if (dialler.session?.isConnected) await collectAndLeave(url).catch(() => {});
        await dialler.hangUp();
        await store.write((tx) => membership.leave(tx));
        return status();
      },

      'relay.resume': async () => ({ recovered: await dialler.takeOver() }),

      'relay.reconnect'() {
        dialler.wake();
        return null;
      },

      'doctor.run': (_input, context) =>
        examine(inbox, context, { status: status(), session: dialler.session }),
    },
  };
}
