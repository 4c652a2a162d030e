// The calls that an introduction makes to the other inbox.
import { addressFor } from '../../a2a/client/address.ts';
import { type RemoteTarget, TIMEOUT_MS } from '../../a2a/client/agent-fetch.ts';
import { type A2aClient, connect } from '../../a2a/client/client.ts';
import { assumedCard, type Card } from '../../a2a/client/remote-card.ts';
import type { RemoteTask } from '../../a2a/client/remote-task.ts';
import { type IntroductionMessage, INTRODUCTIONS_EXTENSION } from '../../a2a/model/introductions.ts';
import { KB } from '../../shared/limits.ts';

/** The extension fixes the binding, so that no card is needed. A private agent shows none. */
export function clientAt(target: RemoteTarget): A2aClient {
  return connect(target, assumedCard(target.address, '1.0'), {
    timeoutMs: TIMEOUT_MS.read,
    maxBytes: 64 * KB,
  });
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
