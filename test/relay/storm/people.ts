// The callers and the owner, who carry on through every fault and remember what they were promised.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallApi } from '../../../src/contract/api.ts';

const INSIST_MS = 90_000;

export interface Scene {
  isOver: boolean;
  /** Broken promises, in words. */
  faults: string[];
  /** Tasks whose reply the relay has confirmed. */
  confirmed: Set<string>;
}

export const pick = <Item>(random: () => number, items: Item[]) => items[Math.floor(random() * items.length)];
export const replyTo = (id: string) => `reply to ${id}`;

/** Null when there is no answer, or the answer is to try again. */
export async function tryRpc(
  { address, key }: { address: string; key: string },
  method: string,
  params: unknown,
) {
  try {
    const response = await fetch(address, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${key}` },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
      signal: AbortSignal.timeout(4000),
    });
    const answer = await response.json();
    return response.status === 503 ? null : answer;
  } catch {
    return null;
  }
}

function isReplied(task: any) {
  return task.status.state === 'TASK_STATE_COMPLETED' && task.artifacts[0].parts[0].text === replyTo(task.id);
}

/** One contact, who sends each request again until it is answered, and only then the next. */
export class Caller {
  readonly acknowledged: string[] = [];
  readonly taskIds: string[] = [];
  readonly canceled = new Set<string>();
  readonly name: string;
  readonly target: { address: string; key: string };
  retries = 0;
  #sent = 0;

  constructor(name: string, target: Caller['target']) {
    this.name = name;
    this.target = target;
  }

  /** A cancel that the relay acknowledged wins over a reply that it did not have yet. */
  seesItsEnd(task: any) {
    return this.canceled.has(task.id) ? task.status.state === 'TASK_STATE_CANCELED' : isReplied(task);
  }

  async run(scene: Scene, random: () => number) {
    while (!scene.isOver) {
      const [roll, taskId] = [random(), pick(random, this.taskIds.slice(-8))];
      if (roll < 0.35 || !taskId) await this.#send(scene);
      else if (roll < 0.6) await this.#send(scene, taskId);
      else if (roll < 0.65) await this.#cancel(scene, taskId);
      else await this.#read(scene, taskId);
      await sleep(random() * 60);
    }
  }

  async #insist(method: string, params: unknown) {
    for (const deadline = Date.now() + INSIST_MS; Date.now() < deadline; this.retries++) {
      const answer = await tryRpc(this.target, method, params);
      if (answer) return answer;
      await sleep(50);
    }
    return { error: { message: 'it was never answered' } };
  }

  async #send({ faults }: Scene, taskId?: string) {
    const text = `${this.name} ${this.#sent++}`;
    const params = { message: { messageId: text, role: 'ROLE_USER', taskId, parts: [{ text }] } };
    const { result, error } = await this.#insist('SendMessage', params);
    if (error && !(taskId && error.code === -32_004)) faults.push(`${text} was refused: ${error.message}`);
    if (error) return;
    this.acknowledged.push(text);
    if (!taskId) this.taskIds.push(result.task.id);
    if (this.#sent % 5 > 0) return;
    const again = await this.#insist('SendMessage', params);
    // A held follow-up that found its task finished is kept in Requests, under an id of its own.
    if (!taskId && again.result?.task.id !== result.task.id)
      faults.push(`a retry of ${text} got another task`);
  }

  async #cancel({ faults, confirmed }: Scene, id: string) {
    const isTooLate = confirmed.has(id) && !this.canceled.has(id);
    const { error } = await this.#insist('CancelTask', { id });
    if (!error && isTooLate) faults.push(`${id} was canceled after its reply was confirmed`);
    if (!error) this.canceled.add(id);
    else if (error.code !== -32_002) faults.push(`canceling ${id} was refused: ${error.message}`);
  }

  async #read({ faults, confirmed }: Scene, id: string) {
    const mustBeReplied = confirmed.has(id);
    const answer = await tryRpc(this.target, 'GetTask', { id });
    if (answer?.error) faults.push(`${id} did not resolve: ${answer.error.message}`);
    else if (answer && mustBeReplied && !this.seesItsEnd(answer.result))
      faults.push(`${id} was stale after its reply was confirmed`);
  }
}

/** Gives the tasks whose replies were yet to be confirmed at the end. */
export async function runOwner(scene: Scene, call: CallApi, random: () => number) {
  let unconfirmed: string[] = [];
  while (!scene.isOver) {
    await sleep(random() * 80);
    try {
      const { relay } = await call('status.get', {});
      if (relay.unpublished === 0) {
        for (const id of unconfirmed) scene.confirmed.add(id);
        unconfirmed = [];
      }
      if (relay.stopped) scene.faults.push(`the laptop stopped dialling: ${relay.problem}`);
      // Now and then the owner waits to see that the relay has the replies.
      if (unconfirmed.length > 3) continue;
      const task = pick(random, (await call('tasks.list', { folder: 'waiting', limit: 10 })).items);
      if (!task) continue;
      const kind = random() < 0.5 ? 'ask' : 'reply';
      await call('tasks.answer', { id: task.id, kind, text: replyTo(task.id) });
      if (kind === 'reply') unconfirmed.push(task.id);
    } catch {
      // The laptop is down, or the caller has just canceled.
    }
  }
  return unconfirmed;
}
