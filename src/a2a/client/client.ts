// Another agent, through the official SDK's client, which is loaded on first use.
import { parseJson } from '../codecs/json.ts';
import { messageOf } from '../../shared/errors.ts';
import type { Message } from '../model/a2a-types.ts';
import type { Card } from './remote-card.ts';
import { agentFetch, type RemoteTarget, TIMEOUT_MS } from './agent-fetch.ts';
import { Failure, quoted } from './failure.ts';
import { readMessage, type RemoteTask, readTask } from './remote-task.ts';

/** Each call rejects with a `Failure`. */
export interface A2aClient {
  send(message: Message, historyLength: number): Promise<RemoteTask>;
  get(taskId: string, historyLength: number): Promise<RemoteTask>;
  cancel(taskId: string): Promise<RemoteTask>;
  /** Each status as it comes. Artifacts are left for `get`, which has them whole. */
  watch(taskId: string): AsyncGenerator<RemoteTask>;
  /** As 1.0 JSON. */
  extendedCard(): Promise<unknown>;
}

export async function connect(target: RemoteTarget, { endpoint, keyPlace }: Card): Promise<A2aClient> {
  const [sdk, { ClientFactory, JsonRpcTransportFactory, RestTransportFactory }] = await Promise.all([
    import('@a2a-js/sdk'),
    import('@a2a-js/sdk/client'),
  ]);
  const { url, binding, dialect, tenant } = endpoint;
  let timeoutMs = TIMEOUT_MS.read;
  const options = {
    legacyCompat: { enabled: true },
    fetchImpl: ((requestUrl: string, init: RequestInit) =>
      agentFetch(target, new URL(requestUrl), init, { keyPlace, timeoutMs })) as typeof fetch,
  };
  const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
  // The SDK sees only the endpoint that was chosen, so nothing else in a card can steer it.
  const client = await new ClientFactory({ transports }).createFromAgentCard(
    sdk.AgentCard.fromJSON({
      supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: dialect, tenant }],
      capabilities: { streaming: true, extendedAgentCard: true },
    }),
  );

  async function call<Result>(patience: number, work: () => Promise<Result>): Promise<Result> {
    timeoutMs = patience;
    try {
      return await work();
    } catch (error) {
      if (error instanceof Failure) throw error;
      throw new Failure(
        'unreadable',
        `${new URL(url).host} did not answer in A2A ${dialect}: ${quoted(messageOf(error))}`,
      );
    }
  }

  return {
    send: (message, historyLength) =>
      call(TIMEOUT_MS.send, async () => {
        const request = sdk.SendMessageRequest.fromJSON({
          message,
          configuration: { returnImmediately: true, historyLength },
        });
        // Only `data: null` comes out of the SDK with no content.
        for (const part of request.message?.parts ?? []) part.content ??= { $case: 'data', value: null };
        const answer = await client.sendMessage(request);
        return 'messageId' in answer
          ? readMessage(sdk.Message.toJSON(answer))
          : readTask(sdk.Task.toJSON(answer));
      }),

    get: (id, historyLength) =>
      call(TIMEOUT_MS.read, async () =>
        readTask(sdk.Task.toJSON(await client.getTask({ tenant, id, historyLength }))),
      ),

    cancel: (id) =>
      call(TIMEOUT_MS.read, async () =>
        readTask(sdk.Task.toJSON(await client.cancelTask({ tenant, id, metadata: undefined }))),
      ),

    async *watch(id) {
      timeoutMs = TIMEOUT_MS.stream;
      for await (const { payload } of client.resubscribeTask({ tenant, id })) {
        if (payload?.$case !== 'task' && payload?.$case !== 'statusUpdate') continue;
        const { status } = payload.value;
        const json = JSON.stringify({ id, status: status && sdk.TaskStatus.toJSON(status) });
        // The SDK parsed the event itself, so it has not met the limits on depth and size.
        yield readTask(parseJson(Buffer.from(json), {}));
      }
    },

    extendedCard: () => call(TIMEOUT_MS.card, async () => sdk.AgentCard.toJSON(await client.getAgentCard())),
  };
}
