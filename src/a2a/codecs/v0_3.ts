// A2A 0.3, translated to and from 1.0.
import { z } from 'zod';
import {
  type AnyPart,
  type Artifact,
  type Message,
  STATES_BY_A2A_NAME,
  type Task,
  type TaskSnapshot,
  type TaskStatus,
  type TaskUpdate,
  type WebhookView,
} from '../model/a2a-types.ts';
import { statusBeside, wordsOnce } from './words-once.ts';
import { readJson } from '../../shared/json.ts';
import { isObject } from './json.ts';
import type { Codec, GivenPart } from './codec.ts';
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
  withMetadataFrom,
} from './fields.ts';
import { arrayOf, base64String, type JsonText, withMembers } from './json-text.ts';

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
    return { data: data.value, ...(Object.keys(rest).length > 0 && { metadata: rest }) } as GivenPart;
  }
  return {
    ...(content ?? (text === undefined ? { data } : { text })),
    ...(metadata && { metadata }),
  } as GivenPart;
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

function legacyPart(given: AnyPart): JsonText {
  const { metadata, filename: name, mediaType: mimeType } = given;
  if ('text' in given) return JSON.stringify({ kind: 'text', text: given.text, metadata });
  if ('data' in given)
    return JSON.stringify(
      isObject(given.data)
        ? { kind: 'data', data: given.data, metadata }
        : { kind: 'data', data: { value: given.data }, metadata: { ...metadata, [WRAPPED]: true } },
    );
  const content =
    'url' in given
      ? { uri: JSON.stringify(given.url) }
      : { bytes: 'raw' in given ? JSON.stringify(given.raw) : base64String(given) };
  return withMembers(JSON.stringify({ kind: 'file', metadata }), {
    file: withMembers(JSON.stringify({ name, mimeType }), content),
  });
}

export function legacyMessage({ parts, ...message }: Message<AnyPart>): JsonText {
  const role = message.role === 'ROLE_USER' ? 'user' : 'agent';
  return withMembers(JSON.stringify({ kind: 'message', ...message, role }), {
    parts: arrayOf(parts, legacyPart),
  });
}

function legacyArtifact({ parts, ...artifact }: Artifact<AnyPart>): JsonText {
  return withMembers(JSON.stringify(artifact), { parts: arrayOf(parts, legacyPart) });
}

function legacyStatus({ state, message, timestamp }: TaskStatus): JsonText {
  return withMembers(JSON.stringify({ state: STATES_BY_A2A_NAME[state], timestamp }), {
    message: message.parts.length > 0 ? legacyMessage(message) : undefined,
  });
}

function legacyTask({ json, rest }: TaskSnapshot): JsonText {
  const { status, artifacts: ownArtifacts, history, ...task } = readJson(json) as Task;
  const artifacts: Artifact<AnyPart>[] | undefined = rest?.artifacts ?? ownArtifacts;
  return withMembers(JSON.stringify({ kind: 'task', ...task }), {
    status: legacyStatus(statusBeside(artifacts?.[0]?.parts ?? [], status)),
    artifacts: artifacts && arrayOf(artifacts, legacyArtifact),
    history: rest?.history
      ? arrayOf(rest.history, (stored) => legacyMessage(readJson(stored) as Message))
      : history && arrayOf(history, legacyMessage),
  });
}

function legacyUpdate(update: TaskUpdate, final: boolean): JsonText {
  if ('statusUpdate' in update) {
    const { status, ...about } = update.statusUpdate;
    return withMembers(JSON.stringify({ kind: 'status-update', ...about, final }), {
      status: legacyStatus(status),
    });
  }
  const { artifact, ...about } = update.artifactUpdate;
  return withMembers(JSON.stringify({ kind: 'artifact-update', ...about }), {
    artifact: legacyArtifact(artifact),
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
    message: withMetadataFrom(metadata, message),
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
  streamRewriter: wordsOnce,
  webhook: (view) => JSON.stringify(legacyWebhook(view)),
  webhooks: (views) => JSON.stringify(views.map(legacyWebhook)),
  empty: 'null',
};
