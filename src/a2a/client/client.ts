// The A2A client of both the outbox and A2A responders.
import { isObject } from '../codecs/json.ts';
import { messageOf } from '../../shared/errors.ts';
import type { Json, Message } from '../model/a2a-types.ts';
import type { Card } from './remote-card.ts';
import { agentFetch, fetchJson, type FetchOptions, type RemoteTarget, TIMEOUT_MS } from './agent-fetch.ts';
import { Failure } from './failure.ts';
import { type Operation, type Params, requestFor } from './operations.ts';
import { checkPartCount, readEvent, type RemoteEvent, type RemoteTask } from './remote-task.ts';

/** A `historyLength` that asks for every message. Some servers give none if it is left out. */
export const WHOLE_HISTORY = 1_000_000;

/** Each call rejects with a `Failure`. */
export interface A2aClient {
  send(message: Message, historyLength: number, beforeEnd?: FetchOptions['beforeEnd']): Promise<RemoteTask>;
  /** Only for an agent whose card offers streams. */
  sendStreaming(message: Message): AsyncGenerator<RemoteEvent>;
  get(taskId: string, historyLength: number): Promise<RemoteTask>;
  cancel(taskId: string): Promise<RemoteTask>;
  watch(taskId: string): AsyncGenerator<RemoteEvent>;
  extendedCard(): Promise<unknown>;
}

/** `overrides` replace the card's place for the key, and the default limits on time and size. */
export function connect(
  target: RemoteTarget,
  { endpoint, keyPlace }: Card,
  overrides?: Partial<FetchOptions>,
): A2aClient {
  const optionsFor = (timeoutMs: number): FetchOptions => ({ keyPlace, timeoutMs, ...overrides });
  const resultOf = (answer: Json): Json | undefined =>
    endpoint.binding === 'JSONRPC' && isObject(answer) ? answer.result : answer;

  async function eventOf(answer: Json): Promise<RemoteEvent> {
    try {
      const event = await readEvent(resultOf(answer));
      if ('task' in event) checkPartCount(event.task);
      return event;
    } catch (error) {
      throw unreadable(messageOf(error));
    }
  }

  function unreadable(cause: string): Failure {
    const { host } = new URL(endpoint.url);
    return new Failure(
      'unreadable',
      `The answer from ${host} could not be read as A2A ${endpoint.dialect}: ${cause}.`,
    );
  }

  async function call(
    operation: Operation,
    params: Params,
    options = optionsFor(TIMEOUT_MS.read),
  ): Promise<RemoteTask> {
    const event = await eventOf(await fetchJson(target, requestFor(endpoint, operation, params), options));
    if ('task' in event && (operation === 'send' || event.type !== 'message')) return event.task;
    throw unreadable('it is not a task');
  }

  async function* events(operation: Operation, params: Params): AsyncGenerator<RemoteEvent> {
    const request = requestFor(endpoint, operation, params);
    for await (const answer of agentFetch(target, request, optionsFor(TIMEOUT_MS.stream)))
      yield await eventOf(answer);
  }

  return {
    send: (message, historyLength, beforeEnd) =>
      call('send', { message, historyLength }, { ...optionsFor(TIMEOUT_MS.send), beforeEnd }),
    sendStreaming: (message) => events('stream', { message }),
    get: (id, historyLength) => call('get', { id, historyLength }),
    cancel: (id) => call('cancel', { id }),
    watch: (id) => events('subscribe', { id }),
    extendedCard: async () =>
      resultOf(await fetchJson(target, requestFor(endpoint, 'card', {}), optionsFor(TIMEOUT_MS.card))),
  };
}
