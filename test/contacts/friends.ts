import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { INTRODUCTIONS_EXTENSION } from '../../src/a2a/model/introductions.ts';
import { inStep, type startTestRelay } from '../support/relay.ts';
import { callerAt, eventually, startTestService } from '../support/service.ts';

export type Owner = Awaited<ReturnType<typeof startOwner>>;

/** An inbox that takes introductions, on a relay if one is given. */
export async function startOwner(
  handle: string,
  relay?: Awaited<ReturnType<typeof startTestRelay>>,
  options = {},
) {
  const inbox = await startTestService({ handle, ...options });
  const { call } = inbox;
  await call('agents.set', { agent: 'main', introductions: true });
  const publicAddress = relay && (await relay.join(inbox));
  const contacts = async () => (await call('contacts.list', {})).filter(({ kind }) => kind === 'caller');
  const tasks = async (folder, more = {}) => (await call('tasks.list', { folder, ...more })).items;
  return Object.assign(inbox, {
    publicAddress: publicAddress as string,
    contacts,
    tasks,
    /** Waits until the contact's connection matches. */
    has: (name: string, connection: object) =>
      eventually(async () => {
        const contact = (await contacts()).find((each) => each.name === name);
        expect(contact?.connection).toMatchObject(connection);
        return contact!;
      }),
    /** Waits for exactly this many requests, and returns the newest. */
    request: (count = 1) =>
      eventually(async () => {
        const items = await tasks('requests');
        expect(items).toHaveLength(count);
        return items[0];
      }),
    receives: (subject: string, folder = 'inbox') =>
      eventually(async () => {
        const found = (await tasks(folder)).filter(
          (task) => task.subject === subject && task.direction === 'incoming',
        );
        expect(found).toHaveLength(1);
        return found[0];
      }),
    async sleep() {
      await inStep(inbox);
      await inbox.stop();
    },
    async wake() {
      await inbox.restart();
      await inStep(inbox);
      inbox.service.wake();
    },
  });
}

export const BOTH_WAYS = {
  state: 'connected',
  isProved: true,
  canWrite: true,
  canReceive: true,
  problem: null,
};

export async function connect(asker: Owner, askerName: string, other: Owner, otherName: string) {
  await asker.call('contacts.add', { address: (await other.call('contacts.invite', {})).link });
  await asker.has(otherName, BOTH_WAYS);
  await other.has(askerName, BOTH_WAYS);
}

/** Sends one message of the extension, as another server would. */
export function introduce(address: string, fields: object, message = {}, key?: string) {
  const metadata = { [INTRODUCTIONS_EXTENSION]: { nonce: randomUUID(), ...fields } };
  return callerAt(address, key).rpc('SendMessage', {
    message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: 'Hello' }], metadata, ...message },
  });
}
