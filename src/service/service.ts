import { lookup as dnsLookup } from 'node:dns/promises';
import { buildCard } from '../a2a/card.ts';
import { createRequestHandler } from '../a2a/server/request-handler.ts';
import { webhookPayload } from '../a2a/codecs/webhook-payload.ts';
import type { Actor, Input, Output, ProcedureName } from '../contract/api.ts';
import type { OwnerEvent } from '../contract/events.ts';
import { systemClock } from '../shared/clock.ts';
import { createDispatch, type Dispatch } from '../inbox/dispatch.ts';
import { type Inbox, openInbox } from '../inbox/inbox.ts';
import { changeSettings } from '../inbox/directory/settings-handlers.ts';
import { requireUsableListener, startA2aListener } from './a2a-listener.ts';
import { allowHooks } from './web/allow-hooks.ts';
import { fileLog } from './log.ts';
import { type ServiceOptions, suggestedHandle } from './options.ts';
import { startOwnerListener } from './owner-listener.ts';
import { statusHandlers } from './status.ts';
import { createUplink } from './uplink/uplink.ts';
import { createWeb } from './web/web.ts';
import type { FileSource, FileWriter } from '../a2a/model/files.ts';
import { createAttachment } from '../inbox/files/transfers.ts';

export { setInboxAside } from '../inbox/core/folder.ts';
export { type ServiceOptions, serviceOptionsFromEnv } from './options.ts';

export interface Service {
  /** Checks the input and the actor's rights. Rejects with an `IntrayError`. */
  call<Name extends ProcedureName>(
    actor: Actor,
    name: Name,
    input: Input<Name>,
    signal?: AbortSignal,
  ): Promise<Output<Name>>;
  /** Begins a file for this actor to attach. */
  createFile(actor: Actor): FileWriter;
  /** The bytes of a file that a call has returned. */
  readFile: FileSource['read'];
  listen(listener: (event: OwnerEvent) => void): () => void;
  /** After sleep or a change of network: redials, and catches up on deadlines. */
  wake(): void;
  /** Before sleep: sends the answers that are in their undo window, as quitting does. */
  suspend(): Promise<void>;
  stop(): Promise<void>;
}

async function serve(
  inbox: Inbox,
  { port, handle, acceptHooksOn }: ServiceOptions,
): Promise<Pick<Service, 'call' | 'suspend'>> {
  const { clock, log, lifecycle, directory, store } = inbox;
  const requestHandler = createRequestHandler({ clock, log });
  const uplink = createUplink(inbox, requestHandler);
  if (handle !== undefined) await store.write((tx) => changeSettings(tx, inbox, { handle }));

  // These stop in reverse: waits and streams are answered, then the listeners close, then the inbox.
  lifecycle.onStop(await startA2aListener(inbox, requestHandler, port));
  directory.onChange(() => requestHandler.directoryChanged(directory.get()));
  const web = createWeb(inbox, (...call) => dispatch(...call));
  const handlers = {
    ...inbox.handlers,
    ...uplink.handlers,
    ...statusHandlers(inbox, uplink.status, web.status),
  };
  handlers['settings.set'] = async (change, context) => {
    await requireUsableListener(inbox, change);
    return web.changeSettings(change, (settled) => inbox.handlers['settings.set'](settled, context));
  };
  handlers['devices.add'] = async (input, context) => {
    await web.requireListening();
    return inbox.handlers['devices.add'](input, context);
  };
  const dispatch: Dispatch = createDispatch(inbox, handlers, inbox.checkLease);
  lifecycle.onStop(await startOwnerListener(inbox, dispatch));
  lifecycle.onStop(await web.start());
  lifecycle.onStop(() => requestHandler.close());
  if (acceptHooksOn !== undefined) await allowHooks(dispatch, acceptHooksOn);
  uplink.start();
  return { call: dispatch as Service['call'], suspend: uplink.suspend };
}

export async function startService(options: ServiceOptions): Promise<Service> {
  const { home, cliCommand } = options;
  const inbox = await openInbox({
    home,
    cliCommand,
    clock: options.clock ?? systemClock,
    log: options.log ?? fileLog(home),
    lookup: options.lookup ?? ((hostname) => dnsLookup(hostname, { all: true })),
    isDesktopInUse: options.isDesktopInUse ?? (() => false),
    onLongUpgrade: options.onLongUpgrade,
    firstHandle: options.handle ?? suggestedHandle(),
    buildCard: (directory, agent, extended) => buildCard(directory, agent, { extended, version: '1.0' }),
    webhookPayload,
  });
  let stopping: Promise<void> | undefined;
  try {
    return {
      ...(await serve(inbox, options)),
      createFile: (actor) => createAttachment(inbox.files, actor),
      readFile: inbox.files.read,
      listen: inbox.ownerEvents.listen,
      wake: inbox.lifecycle.wake,
      stop: () => (stopping ??= inbox.close()),
    };
  } catch (error) {
    await inbox.close();
    throw error;
  }
}
