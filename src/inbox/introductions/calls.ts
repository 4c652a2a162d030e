// The calls that an introduction makes to the other inbox.
import { addressFor } from '../../a2a/client/address.ts';
import { type RemoteTarget, TIMEOUT_MS } from '../../a2a/client/agent-fetch.ts';
import { type A2aClient, connect } from '../../a2a/client/client.ts';
import { assumedCard, type Card } from '../../a2a/client/remote-card.ts';
import type { RemoteTask } from '../../a2a/client/remote-task.ts';
import { type IntroductionMessage, INTRODUCTIONS_EXTENSION } from '../../a2a/model/introductions.ts';
import type { Failure } from '../../a2a/client/failure.ts';
import { receivedFiles } from '../../a2a/client/received-files.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { KB } from '../../shared/limits.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { mayBePrivate } from './contacts.ts';

export const RETRY = { firstMs: 2 * SECOND, longestMs: 15 * MINUTE };

/** An inbox behind a tunnel service answers 404 while its machine is off. */
export const mayPass = ({ kind }: Failure): boolean =>
  kind === 'transient' || kind === 'crashed' || kind === 'no-agent';

export type CallInbox = <Result>(
  to: { address: string; key: string | null; signal: AbortSignal; isEntered?: boolean },
  call: (inbox: A2aClient, target: RemoteTarget) => Promise<Result>,
) => Promise<Result>;

/** The extension fixes the binding, so that no card is needed. A private agent shows none. */
export function inboxCaller(core: TaskCore, client: GuardedClient): CallInbox {
  return ({ address, key, signal, isEntered }, call) => {
    const files = receivedFiles(core.files);
    const isOwnerEntered = isEntered || mayBePrivate(core, address);
    const target = {
      client,
      clock: core.clock,
      files,
      address,
      isOwnerEntered,
      key: key ?? undefined,
      signal,
    };
    const inbox = connect(target, assumedCard(address, '1.0'), {
      timeoutMs: TIMEOUT_MS.read,
      maxBytes: 64 * KB,
    });
    return call(inbox, target).finally(files.discard);
  };
}

export function sendIntroduction(
  client: A2aClient,
  messageId: string,
  text: string,
  introduction: IntroductionMessage,
): Promise<RemoteTask> {
  const metadata = { [INTRODUCTIONS_EXTENSION]: { ...introduction } };
  const extensions = [INTRODUCTIONS_EXTENSION];
  return client.send({ messageId, role: 'ROLE_USER', parts: [{ text }], extensions, metadata }, 0);
}

/** The address by which an inbox calls itself, which may differ from the one typed, as `@bo` does. */
export function ownNameOf({ endpoint }: Card, typed: string): string {
  return new URL(endpoint.url).origin === new URL(typed).origin ? addressFor(endpoint.url) : typed;
}
