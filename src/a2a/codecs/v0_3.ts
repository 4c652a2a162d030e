// A2A 0.3, translated to and from 1.0 as plain JSON, so that files are never decoded on the way.
import { z } from 'zod';
import {
  type Artifact,
  type Message,
  type Part,
  STATES_BY_A2A_NAME,
  type Task,
  type TaskSnapshot,
  type TaskStatus,
  type TaskUpdate,
  type WebhookView,
} from '../model/a2a-types.ts';
import { isObject } from './json.ts';
import type { Codec } from './codec.ts';
import {
  authenticationScheme,
  base64,
  credentials,
  fields,
  fileUrl,
  historyLength,
  jsonObject,
  list,
  messageWith,
  optionalId,
  disallowed,
  requiredId,
  shortText,
  webhookShape,
  withSubjectFrom,
} from './fields.ts';

/** 0.3 data is always an object. The official SDKs wrap any other value, and mark the part with this. */
const WRAPPED = 'data_part_compat';

const file = fields({
  bytes: base64.optional(),
  uri: fileUrl.optional(),
  name: shortText.optional(),
  mimeType: shortText.optional(),
})
  .refine((given) => 'bytes' in given !== 'uri' in given, 'a file needs exactly one of bytes and uri')
  .transform(({ bytes, uri, name, mimeType }) => ({
    ...(uri === undefined ? { raw: bytes } : { url: uri }),
    ...(name && { filename: name }),
    ...(mimeType && { mediaType: mimeType }),
  }));

const currentFile = disallowed(
  'this is an A2A 1.0 file part; in 0.3 use {kind: "file", file: {bytes or uri}}',
);

const part = fields({
  text: z.string().optional(),
  file: file.optional(),
  data: z.unknown().optional(),
  metadata: jsonObject.optional(),
  raw: currentFile,
  url: currentFile,
}).transform(({ text, file: content, data, metadata }, context) => {
  if ([text, content, data ?? undefined].filter((value) => value !== undefined).length !== 1)
    context.addIssue('a part needs exactly one of text, file and data');
  if (metadata?.[WRAPPED] === true && isObject(data) && 'value' in data) {
    const { [WRAPPED]: _mark, ...rest } = metadata;
    return { data: data.value, ...(Object.keys(rest).length > 0 && { metadata: rest }) } as Part;
  }
  return {
    ...(content ?? (text === undefined ? { data } : { text })),
    ...(metadata && { metadata }),
  } as Part;
});

const webhook = fields({
  ...webhookShape,
  authentication: fields({ schemes: list(authenticationScheme), credentials })
    .transform(({ schemes: [scheme], ...rest }, context) => {
      if (scheme !== undefined) return { scheme, ...rest };
      if (rest.credentials) context.addIssue('credentials need a scheme, such as schemes: ["Bearer"]');
      return undefined;
    })
    .optional(),
});

function legacyPart(given: Part): object {
  const { metadata, filename: name, mediaType: mimeType } = given;
  if ('text' in given) return { kind: 'text', text: given.text, metadata };
  if ('raw' in given) return { kind: 'file', file: { bytes: given.raw, name, mimeType }, metadata };
  if ('url' in given) return { kind: 'file', file: { uri: given.url, name, mimeType }, metadata };
  if ('file' in given) throw new Error('A stored file cannot be written as JSON.');
  if (isObject(given.data)) return { kind: 'data', data: given.data, metadata };
  return { kind: 'data', data: { value: given.data }, metadata: { ...metadata, [WRAPPED]: true } };
}

function legacyMessage(message: Message): object {
  const role = message.role === 'ROLE_USER' ? 'user' : 'agent';
  return { kind: 'message', ...message, role, parts: message.parts.map(legacyPart) };
}

function legacyArtifact(artifact: Artifact): object {
  return { ...artifact, parts: artifact.parts.map(legacyPart) };
}

function legacyStatus({ state, message, timestamp }: TaskStatus): object {
  return { state: STATES_BY_A2A_NAME[state], message: legacyMessage(message), timestamp };
}

function legacyTask({ json }: TaskSnapshot): string {
  const task = JSON.parse(json) as Task;
  return JSON.stringify({
    kind: 'task',
    ...task,
    status: legacyStatus(task.status),
    artifacts: task.artifacts?.map(legacyArtifact),
    history: task.history?.map(legacyMessage),
  });
}

function legacyUpdate(update: TaskUpdate, final: boolean): string {
  if ('statusUpdate' in update) {
    const { statusUpdate } = update;
    return JSON.stringify({
      kind: 'status-update',
      ...statusUpdate,
      status: legacyStatus(statusUpdate.status),
      final,
    });
  }
  const { artifactUpdate } = update;
  return JSON.stringify({
    kind: 'artifact-update',
    ...artifactUpdate,
    artifact: legacyArtifact(artifactUpdate.artifact),
  });
}

function legacyWebhook({ taskId, id, url, authentication }: WebhookView): object {
  return {
    taskId,
    pushNotificationConfig: {
      id,
      url,
      authentication: authentication && { schemes: [authentication.scheme] },
    },
  };
}

export const codecV03: Codec = {
  version: '0.3',
  send: fields({
    message: messageWith(requiredId, part, 'user'),
    configuration: fields({
      acceptedOutputModes: list(shortText).optional(),
      pushNotificationConfig: webhook.optional(),
      taskPushNotificationConfig: disallowed('this is the A2A 1.0 name; in 0.3 use pushNotificationConfig'),
      historyLength,
      blocking: z.boolean().optional(),
    }).optional(),
    metadata: jsonObject.optional(),
  }).transform(({ message, configuration, metadata }) => ({
    message: withSubjectFrom(metadata, message),
    webhook: configuration?.pushNotificationConfig,
    historyLength: configuration?.historyLength,
    blocking: configuration?.blocking ?? true,
  })),
  createWebhook: fields({ taskId: requiredId, pushNotificationConfig: webhook }).transform((given) => ({
    taskId: given.taskId,
    webhook: given.pushNotificationConfig,
  })),
  getWebhook: fields({ id: requiredId, pushNotificationConfigId: optionalId }).transform((given) => ({
    taskId: given.id,
    id: given.pushNotificationConfigId,
  })),
  listWebhooks: fields({ id: requiredId }).transform((given) => ({ taskId: given.id })),
  deleteWebhook: fields({ id: requiredId, pushNotificationConfigId: requiredId }).transform((given) => ({
    taskId: given.id,
    id: given.pushNotificationConfigId,
  })),
  urlField: { inSend: 'configuration.pushNotificationConfig.url', inCreate: 'pushNotificationConfig.url' },

  task: legacyTask,
  taskEvent: legacyTask,
  update: legacyUpdate,
  webhook: (view) => JSON.stringify(legacyWebhook(view)),
  webhooks: (views) => JSON.stringify(views.map(legacyWebhook)),
  empty: 'null',
};
