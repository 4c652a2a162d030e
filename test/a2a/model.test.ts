// Random calls and owner actions, against a model of what each caller should then see.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { textMessage } from '../support/service.ts';
import { textOf } from './conformance/http.ts';
import { type Scene, startScene } from './conformance/path.ts';
import { failureOf, SDK_CLIENTS, type SdkClient } from './conformance/sdk.ts';

const STATE_AFTER = { reply: 'COMPLETED', ask: 'INPUT_REQUIRED', update: 'WORKING', decline: 'REJECTED' };

interface ModelTask {
  id: string;
  contextId: string;
  sender: number;
  state: string;
  texts: string[];
  /** The caller's messages, for sending again. */
  sent: object[];
}

const isFinished = ({ state }: ModelTask) => ['COMPLETED', 'REJECTED', 'CANCELED'].includes(state);

const step = fc.record({
  action: fc.oneof(
    { weight: 2, arbitrary: fc.constantFrom('start', 'start in thread') },
    { weight: 4, arbitrary: fc.constantFrom('follow up', 'follow up', 'repeat', 'cancel') },
    { weight: 4, arbitrary: fc.constantFrom('reply', 'ask', 'ask', 'update', 'update', 'decline') },
    { weight: 2, arbitrary: fc.constantFrom('quarantine', 'approve', 'intrude') },
  ),
  pick: fc.nat(1000),
  clientIndex: fc.nat(2),
});
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

async function play(scene: Scene, clients: SdkClient[][], steps: Step[]) {
  const tasks: ModelTask[] = [];

  async function start(sender: number, clientIndex: number, text: string, contextId?: string) {
    const message = textMessage(text, { contextId });
    const { id, contextId: given } = await clients[sender]![clientIndex]!.send(message);
    expect(given).toBe(contextId ?? given);
    tasks.push({
      id,
      contextId: given,
      sender,
      state: 'SUBMITTED',
      texts: [text],
      sent: [message],
    });
  }

  async function act({ action, pick, clientIndex }: Step, task: ModelTask, text: string) {
    const { id } = task;
    const client = clients[task.sender]![clientIndex]!;
    const message = textMessage(text, { taskId: id });
    switch (action) {
      case 'start':
        return start(pick % 2, clientIndex, text);
      case 'start in thread':
        return start(task.sender, clientIndex, text, task.contextId);
      case 'repeat':
        return expect((await client.send(task.sent[pick % task.sent.length]!)).id).toBe(id);
      case 'intrude': {
        const other = clients[1 - task.sender]![clientIndex]!;
        for (const call of [() => other.get(id), () => other.cancel(id), () => other.send(message)])
          expect(await failureOf(call())).toBe('TaskNotFoundError');
        return;
      }
      case 'follow up':
        if (isFinished(task))
          return expect(await failureOf(client.send(message))).toBe('UnsupportedOperationError');
        await client.send(message);
        task.sent.push(message);
        task.texts.push(text);
        if (task.state !== 'WORKING') task.state = 'SUBMITTED';
        return;
      case 'cancel':
        if (isFinished(task) && task.state !== 'CANCELED')
          return expect(await failureOf(client.cancel(id))).toBe('TaskNotCancelableError');
        await client.cancel(id);
        task.state = 'CANCELED';
        return;
      case 'quarantine':
      case 'approve':
        if (isFinished(task)) return;
        await scene.owner(`requests.${action}`, { ids: [id] });
        return;
      default:
        if (isFinished(task)) return expect(scene.answer(id, action, text)).rejects.toThrow('already');
        await scene.answer(id, action, text);
        task.state = STATE_AFTER[action];
        task.texts.push(action === 'decline' ? `This task was declined: ${text}` : text);
    }
  }

  async function compare({ id, contextId, sender, state, texts }: ModelTask, clientIndex: number) {
    const seen = await clients[sender]![clientIndex]!.get(id);
    expect(seen).toMatchObject({ contextId, status: { state: `TASK_STATE_${state}` } });
    expect(seen.history.map(textOf)).toEqual(texts);
    expect(seen.artifacts?.map(textOf)).toEqual(state === 'COMPLETED' ? texts.slice(-1) : undefined);
    // In 0.3, a reply's words are left out of the status.
    if (state !== 'COMPLETED') expect(textOf(seen.status.message)).not.toBe('');
  }

  await start(0, 0, 'first');
  for (const [index, each] of steps.entries()) {
    // Mostly the latest few, so that tasks get long lives.
    const task = tasks.at(-1 - (each.pick % Math.min(tasks.length, 3)))!;
    await act(each, task, `words ${index}`);
    await compare(task, each.pick % 3);
  }
  for (const task of tasks) await compare(task, 0);
  return tasks;
}

test('tasks follow the model, whichever client calls', async () => {
  const scene = await startScene();
  let runs = 0;
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 10, maxLength: 40, size: 'max' }),
    async (steps) => {
      const clients = [];
      for (const name of ['bo', 'cy']) {
        const { address, key } = await scene.contact(`${name} ${runs}`);
        clients.push(await Promise.all(Object.values(SDK_CLIENTS).map((connect) => connect(address, key))));
      }
      runs += 1;
      const tasks = await play(scene, clients, steps);

      if (runs % 5 === 0) await scene.restart();
      for (const [sender, [client]] of clients.entries()) {
        const { tasks: listed = [] } = await client!.list!({ pageSize: 100 });
        expect(new Set(listed.map(({ id, status }: any) => `${id} ${status.state}`))).toEqual(
          new Set(
            tasks
              .filter((task) => task.sender === sender)
              .map(({ id, state }) => `${id} TASK_STATE_${state}`),
          ),
        );
      }
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 15 });
});
