import { expect, test } from 'vitest';
import { createClient } from '../../src/cli/client.ts';
import { startCli } from '../support/cli.ts';
import { startReceiver } from '../support/receiver.ts';
import { callerAt, eventually, scratchFolder } from '../support/service.ts';

/** How many acknowledgements each life of the service gives before it is killed. */
const LIVES = [40, 7, 150, 23, 90, 61];
const CALLERS = 16;

test('killed again and again under load, the service loses and doubles nothing, and sends every owed webhook', async () => {
  const home = scratchFolder();
  const owner = createClient(home);
  // A slow answer keeps some deliveries in flight at each kill.
  const receiver = await startReceiver((response) => setTimeout(() => response.end(), 10));
  let service = await startCli(home, ['serve', '--port', '0', '--handle', 'ana']);
  await owner.call('webhooks.allow', { host: receiver.host });
  const { key } = await owner.call('keys.create', { name: 'bo', sendsPerMinute: 0, readsPerMinute: 0 });
  let bo = callerAt(service.ready.address, key);

  const sent = new Map<string, string>();
  const answered = new Set<string>();
  const unconfirmed: string[] = [];
  let count = 0;
  const send = async (text: string): Promise<string> =>
    (await bo.send(text, { messageId: text }, { taskPushNotificationConfig: { url: receiver.url } })).id;

  async function allTasks() {
    const tasks = [];
    let cursor: string | undefined;
    do {
      const page = await owner.call('tasks.list', { folder: 'all', limit: 1000, cursor });
      tasks.push(...page.items);
      cursor = page.next ?? undefined;
    } while (cursor);
    return tasks;
  }

  for (const life of LIVES) {
    let acknowledged = 0;
    const acknowledge = () => ++acknowledged === life && service.child.kill('SIGKILL');
    async function work() {
      for (;;) {
        // As a real caller does, send again whatever got no answer.
        const text = unconfirmed.pop() ?? `task ${count++}`;
        try {
          sent.set(text, await send(text));
          acknowledge();
          await owner.call('tasks.answer', { id: sent.get(text)!, kind: 'reply', text: `re: ${text}` });
          answered.add(text);
          acknowledge();
        } catch (error) {
          if (!service.child.killed) throw error;
          return sent.has(text) ? [] : [text];
        }
      }
    }
    unconfirmed.push(...(await Promise.all(Array.from({ length: CALLERS }, work))).flat());
    await service.kill();

    // Another test may have taken the port meanwhile.
    service = await startCli(home, ['serve', '--port', '0']);
    bo = callerAt(service.ready.address, key);
    const stored = new Map((await allTasks()).map((task) => [task.id, task]));
    for (const [text, id] of sent) expect(stored.get(id)?.subject).toBe(text);
    for (const text of answered)
      expect(stored.get(sent.get(text)!)).toMatchObject({ state: 'completed', preview: `re: ${text}` });
  }

  for (const text of unconfirmed) sent.set(text, await send(text));
  const tasks = await allTasks();
  expect(tasks.map((task) => task.subject).toSorted()).toEqual([...sent.keys()].toSorted());
  expect(tasks).toHaveLength(count);

  // Replies that were stored but never acknowledged owe a webhook too.
  const completed = tasks.filter((task) => task.state === 'completed').map((task) => task.id);
  await eventually(async () =>
    expect((await owner.call('webhooks.log', { state: 'pending' })).items).toEqual([]),
  );
  const byTask = Map.groupBy(receiver.requests, ({ json }) => json.task.id as string);
  expect([...byTask.keys()].toSorted()).toEqual(completed.toSorted());
  for (const requests of byTask.values()) {
    // A repeat is allowed, and the receiver can tell it by its id.
    expect(new Set(requests.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
    expect(requests[0]?.json.task.history).toHaveLength(2);
  }
});
