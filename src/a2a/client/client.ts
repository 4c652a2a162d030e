// The A2A client of both the outbox and A2A responders. It wraps the official SDK's, which is loaded on first use.
import type { Artifact, SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk';
import { parseJson } from '../codecs/json.ts';
import { messageOf } from '../../shared/errors.ts';
import { rootCause } from '../../shared/http/network-errors.ts';
import type { Message, WirePart } from '../model/a2a-types.ts';
import type { Card } from './remote-card.ts';
import { agentFetch, type FetchOptions, type RemoteTarget, TIMEOUT_MS } from './agent-fetch.ts';
import { connectionFailure, Failure, quoted } from './failure.ts';
import { readMessage, type RemoteTask, readTask } from './remote-task.ts';

/** The next piece of the reply's text, or the task after an event of this type. Only a completed task has its artifacts. */
export type SendEvent =
  | { type: 'chunk'; text: string }
  | { type: 'task' | 'message' | 'statusUpdate'; task: RemoteTask };

/** Each call rejects with a `Failure`. */
export interface A2aClient {
  send(message: Message<WirePart>, historyLength: number): Promise<RemoteTask>;
  /** Only for an agent whose card offers streams. */
  sendStreaming(message: Message<WirePart>): AsyncGenerator<SendEvent>;
  get(taskId: string, historyLength: number): Promise<RemoteTask>;
  cancel(taskId: string): Promise<RemoteTask>;
  /** Yields each status of the task, without history or artifacts. Use `get` for those. */
  watch(taskId: string): AsyncGenerator<RemoteTask>;
  /** Returns the card as A2A 1.0 JSON. */
  extendedCard(): Promise<unknown>;
}

export const loadSdk = (): Promise<[typeof import('@a2a-js/sdk'), typeof import('@a2a-js/sdk/client')]> =>
  Promise.all([import('@a2a-js/sdk'), import('@a2a-js/sdk/client')]);

/** Appended text continues the text before it, since servers stream a reply token by token. */
function mergeArtifact(artifacts: Map<string, Artifact>, artifact: Artifact, append = false): void {
  const earlier = append && artifacts.get(artifact.artifactId);
  if (!earlier) return void artifacts.set(artifact.artifactId, artifact);
  const [last, first] = [earlier.parts.at(-1)?.content, artifact.parts[0]?.content];
  const continuesText = last?.$case === 'text' && first?.$case === 'text';
  if (continuesText) last.value += first.value;
  earlier.parts.push(...artifact.parts.slice(continuesText ? 1 : 0));
}

/** `overrides` replace the card's place for the key, and the default limits on time and size. */
export async function connect(
  target: RemoteTarget,
  { endpoint, keyPlace }: Card,
  overrides?: Partial<FetchOptions>,
): Promise<A2aClient> {
  const [sdk, { ClientFactory, JsonRpcTransportFactory, RestTransportFactory }] = await loadSdk();
  const { url, binding, dialect, tenant } = endpoint;
  let timeoutMs = TIMEOUT_MS.read;
  const options = {
    legacyCompat: { enabled: true },
    fetchImpl: ((requestUrl: string, init: RequestInit) =>
      agentFetch(target, new URL(requestUrl), init, { keyPlace, timeoutMs, ...overrides })) as typeof fetch,
  };
  const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
  // The SDK sees only the endpoint that was chosen, so nothing else in a card can steer it.
  const client = await new ClientFactory({ transports }).createFromAgentCard(
    sdk.AgentCard.fromJSON({
      supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: dialect, tenant }],
      capabilities: { streaming: true, extendedAgentCard: true },
    }),
  );

  /** `agentFetch` cannot see what goes wrong inside a stream, so the SDK's errors are translated too. */
  function fail(error: unknown): never {
    if (error instanceof Failure || rootCause(error) !== error) throw connectionFailure(error, new URL(url));
    throw new Failure(
      error instanceof Error && error.name.endsWith('TaskNotFoundError') ? 'no-task' : 'unreadable',
      `${new URL(url).host} did not answer in A2A ${dialect}: ${quoted(messageOf(error))}`,
    );
  }

  function call<Result>(timeout: number, work: () => Promise<Result>): Promise<Result> {
    timeoutMs = timeout;
    return work().catch(fail);
  }

  async function* events(
    stream: AsyncIterable<StreamResponse>,
  ): AsyncGenerator<NonNullable<StreamResponse['payload']>> {
    timeoutMs = TIMEOUT_MS.stream;
    try {
      for await (const { payload } of stream) if (payload) yield payload;
    } catch (error) {
      fail(error);
    }
  }

  function sendRequest(message: Message<WirePart>, historyLength?: number): SendMessageRequest {
    const configuration = { returnImmediately: true, historyLength };
    const request = sdk.SendMessageRequest.fromJSON({ message, configuration });
    // The SDK reads `data: null` as a part with no content.
    for (const part of request.message?.parts ?? []) part.content ??= { $case: 'data', value: null };
    return request;
  }

  const remoteTask = (task: Task): RemoteTask => readTask(sdk.Task.toJSON(task));

  return {
    send: (message, historyLength) =>
      call(TIMEOUT_MS.send, async () => {
        const result = await client.sendMessage(sendRequest(message, historyLength));
        return 'messageId' in result ? readMessage(sdk.Message.toJSON(result)) : remoteTask(result);
      }),

    async *sendStreaming(message) {
      const task = sdk.Task.fromJSON({ status: {} });
      const artifacts = new Map<string, Artifact>();
      for await (const { $case: type, value } of events(client.sendMessageStream(sendRequest(message)))) {
        if (type === 'message') yield { type, task: readMessage(sdk.Message.toJSON(value)) };
        else if (type !== 'artifactUpdate') {
          task.id = type === 'task' ? value.id : value.taskId;
          task.contextId = value.contextId || task.contextId;
          task.status = value.status ?? task.status;
          if (type === 'task') {
            task.history = value.history.slice(-1);
            for (const artifact of value.artifacts) mergeArtifact(artifacts, artifact);
          }
          if (task.status?.state === sdk.TaskState.TASK_STATE_COMPLETED)
            task.artifacts = [...artifacts.values()];
          yield { type, task: remoteTask(task) };
        } else if (value.artifact) {
          const texts = value.artifact.parts.flatMap(({ content }) =>
            content?.$case === 'text' ? content.value : [],
          );
          if (value.append || artifacts.size === 0) yield { type: 'chunk', text: texts.join('\n\n') };
          mergeArtifact(artifacts, value.artifact, value.append);
        }
      }
    },

    get: (id, historyLength) =>
      call(TIMEOUT_MS.read, () => client.getTask({ tenant, id, historyLength }).then(remoteTask)),

    cancel: (id) =>
      call(TIMEOUT_MS.read, () => client.cancelTask({ tenant, id, metadata: undefined }).then(remoteTask)),

    async *watch(id) {
      for await (const { $case: type, value } of events(client.resubscribeTask({ tenant, id }))) {
        if (type !== 'task' && type !== 'statusUpdate') continue;
        const json = JSON.stringify({ id, status: value.status && sdk.TaskStatus.toJSON(value.status) });
        // The SDK parsed the event itself, so the limits on depth and size have not been checked yet.
        yield readTask(parseJson(Buffer.from(json), {}));
      }
    },

    extendedCard: () => call(TIMEOUT_MS.card, async () => sdk.AgentCard.toJSON(await client.getAgentCard())),
  };
}
