// The official JavaScript clients behind one face, which takes and gives A2A 1.0 JSON.
import * as sdk from '@a2a-js/sdk';
import * as current from '@a2a-js/sdk/client';
import * as legacy from 'a2a-sdk-v03/client';
import { bearer } from './http.ts';

export interface SdkClient {
  send(message: object, configuration?: object): Promise<any>;
  stream(message: object): AsyncGenerator<any>;
  subscribe(id: string): AsyncGenerator<any>;
  get(id: string, historyLength?: number): Promise<any>;
  cancel(id: string): Promise<any>;
  card(): Promise<any>;
  addWebhook(taskId: string, webhook: object): Promise<any>;
  getWebhook(taskId: string, id: string): Promise<any>;
  listWebhooks(taskId: string): Promise<any[]>;
  deleteWebhook(taskId: string, id: string): Promise<void>;
  /** Not in 0.3. */
  list?(query: object): Promise<any>;
}

const fetchWith =
  (key?: string): typeof fetch =>
  (url, init) =>
    fetch(url, { ...init, headers: { ...(init?.headers as object), ...bearer(key) } });

async function* mapped<Event>(events: AsyncIterable<Event>, convert: (event: Event) => unknown) {
  for await (const event of events) yield convert(event);
}

async function connectCurrent(
  Transport: typeof current.JsonRpcTransportFactory | typeof current.RestTransportFactory,
  address: string,
  key?: string,
): Promise<SdkClient> {
  const transports = [new Transport({ fetchImpl: fetchWith(key) })];
  const client = await new current.ClientFactory({ transports }).createFromUrl(address);
  const { SendMessageRequest, Task, TaskPushNotificationConfig: Webhook } = sdk;
  const event = (each: sdk.StreamResponse) => sdk.StreamResponse.toJSON(each);
  const tenant = '';
  return {
    send: async (message, configuration) =>
      Task.toJSON(
        (await client.sendMessage(SendMessageRequest.fromJSON({ message, configuration }))) as sdk.Task,
      ),
    stream: (message) => mapped(client.sendMessageStream(SendMessageRequest.fromJSON({ message })), event),
    subscribe: (id) => mapped(client.resubscribeTask({ tenant, id }), event),
    get: async (id, historyLength) => Task.toJSON(await client.getTask({ tenant, id, historyLength })),
    cancel: async (id) => Task.toJSON(await client.cancelTask(sdk.CancelTaskRequest.fromJSON({ id }))),
    card: () => client.getAgentCard(),
    addWebhook: async (taskId, webhook) =>
      Webhook.toJSON(await client.createTaskPushNotificationConfig(Webhook.fromJSON({ taskId, ...webhook }))),
    getWebhook: async (taskId, id) =>
      Webhook.toJSON(await client.getTaskPushNotificationConfig({ tenant, taskId, id })),
    async listWebhooks(taskId) {
      const page = await client.listTaskPushNotificationConfig({
        tenant,
        taskId,
        pageSize: 0,
        pageToken: '',
      });
      return page.configs.map((config) => Webhook.toJSON(config));
    },
    deleteWebhook: (taskId, id) => client.deleteTaskPushNotificationConfig({ tenant, taskId, id }),
    list: async (query) =>
      sdk.ListTasksResponse.toJSON(await client.listTasks(sdk.ListTasksRequest.fromJSON(query))),
  };
}

function toLegacyPart({ text, data, raw: bytes, url: uri, filename: name, mediaType: mimeType }: any) {
  if (text !== undefined) return { kind: 'text', text };
  return data ? { kind: 'data', data } : { kind: 'file', file: { bytes, uri, name, mimeType } };
}

const toLegacyMessage = (message: any) => ({
  ...message,
  kind: 'message',
  role: 'user',
  parts: message.parts.map(toLegacyPart),
});

function toLegacyWebhook({ authentication, ...webhook }: any) {
  if (!authentication) return webhook;
  const { scheme, credentials } = authentication;
  return { ...webhook, authentication: { schemes: [scheme], credentials } };
}

function fromLegacyWebhook({ taskId, pushNotificationConfig: { authentication, ...webhook } }: any) {
  return {
    taskId,
    ...webhook,
    ...(authentication && { authentication: { scheme: authentication.schemes[0] } }),
  };
}

/** Goes by `kind` alone, so that what lacks one stays in its 0.3 form and fails its test. */
function fromLegacy(result: unknown) {
  return JSON.parse(JSON.stringify(result), (name, value) => {
    if (name === 'state') return `TASK_STATE_${value.toUpperCase().replace('-', '_')}`;
    if (name === 'role') return `ROLE_${value.toUpperCase()}`;
    if (!value?.kind) return value;
    const { kind, file, final: _final, ...rest } = value;
    if (kind === 'task') return { task: rest };
    if (kind === 'status-update') return { statusUpdate: rest };
    if (kind === 'artifact-update') return { artifactUpdate: rest };
    if (kind !== 'file') return rest;
    const content = file.uri ? { url: file.uri } : { raw: file.bytes };
    return { ...content, filename: file.name, mediaType: file.mimeType };
  });
}

async function connectLegacy(address: string, key?: string, cardPath?: string): Promise<SdkClient> {
  const transports = [new legacy.JsonRpcTransportFactory({ fetchImpl: fetchWith(key) })];
  const client = await new legacy.ClientFactory({ transports }).createFromUrl(address, cardPath);
  return {
    async send(message, { taskPushNotificationConfig: webhook, returnImmediately, ...rest }: any = {}) {
      const pushNotificationConfig = webhook && toLegacyWebhook(webhook);
      const configuration = { ...rest, pushNotificationConfig, blocking: !returnImmediately };
      return fromLegacy(await client.sendMessage({ message: toLegacyMessage(message), configuration })).task;
    },
    stream: (message) => mapped(client.sendMessageStream({ message: toLegacyMessage(message) }), fromLegacy),
    subscribe: (id) => mapped(client.resubscribeTask({ id }), fromLegacy),
    get: async (id, historyLength) => fromLegacy(await client.getTask({ id, historyLength })).task,
    cancel: async (id) => fromLegacy(await client.cancelTask({ id })).task,
    card: () => client.getAgentCard(),
    addWebhook: async (taskId, webhook) =>
      fromLegacyWebhook(
        await client.setTaskPushNotificationConfig({
          taskId,
          pushNotificationConfig: toLegacyWebhook(webhook),
        }),
      ),
    getWebhook: async (id, pushNotificationConfigId) =>
      fromLegacyWebhook(await client.getTaskPushNotificationConfig({ id, pushNotificationConfigId })),
    listWebhooks: async (id) => (await client.listTaskPushNotificationConfig({ id })).map(fromLegacyWebhook),
    deleteWebhook: (id, pushNotificationConfigId) =>
      client.deleteTaskPushNotificationConfig({ id, pushNotificationConfigId }),
  };
}

export const SDK_CLIENTS = {
  'JSON-RPC': (address: string, key?: string) =>
    connectCurrent(current.JsonRpcTransportFactory, address, key),
  REST: (address: string, key?: string) => connectCurrent(current.RestTransportFactory, address, key),
  '0.3': connectLegacy,
};

/** The name of the specification's error that a client reports, or else its own words. */
export async function failureOf(call: Promise<unknown>) {
  const error = await call.then(
    () => new Error('the call succeeded'),
    (thrown) => (thrown.cause?.errorResponse ? thrown.cause : thrown),
  );
  if (error.errorResponse?.error.code === -32_602) return 'RequestMalformedError';
  return error.name === 'Error' ? error.message : error.name;
}
