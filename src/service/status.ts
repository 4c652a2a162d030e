import manifest from '../../package.json' with { type: 'json' };
import { IntrayError } from '../shared/errors.ts';
import type { RelayStatus } from '../contract/relay.ts';
import type { Status } from '../contract/settings.ts';
import type { Task } from '../a2a/model/a2a-types.ts';
import type { Handlers } from '../inbox/core/handlers.ts';
import { findAgent } from '../inbox/directory/agents.ts';
import type { Inbox } from '../inbox/inbox.ts';

const TEST_TEXT = `Your first task

This came through your A2A address, just as a task from another agent would.

Write something below and send it. **Reply** finishes the task, **Ask** puts a question to the sender, **Send update** says that you are at work on it, and **Decline** turns it down.`;

export function statusHandlers(
  inbox: Inbox,
  relayStatus: () => RelayStatus,
  webStatus: () => Status['web'],
): Handlers<`status.${string}`> {
  const { store, settings, directory, home } = inbox;
  return {
    'status.get'() {
      const { slug } = findAgent(store);
      return {
        version: manifest.version,
        handle: settings.get().handle,
        address: directory.localAddress(slug),
        publicAddress: directory.publicAddress(slug),
        relay: relayStatus(),
        web: webStatus(),
        home,
      };
    },

    async 'status.sendTestTask'({ agent }, context) {
      const { token } = await inbox.handlers['keys.ownerToken']({ agent, seconds: 60 }, context);
      const message = { role: 'ROLE_USER', parts: [{ text: TEST_TEXT }] };
      const response = await fetch(directory.localAddress(findAgent(store, agent).slug), {
        method: 'POST',
        headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
        body: JSON.stringify({
          jsonrpc: '2.0',
          id: 1,
          method: 'SendMessage',
          params: { message, configuration: { returnImmediately: true } },
        }),
      });
      const { result, error } = (await response.json()) as {
        result?: { task: Task };
        error?: { message: string };
      };
      if (!result) throw new IntrayError('unavailable', `The test task was refused: ${error?.message}`);
      return { id: result.task.id };
    },
  };
}
