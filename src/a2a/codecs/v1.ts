// A2A 1.0, the form in which tasks are stored.
import { z } from 'zod';
import { LIMITS } from '../../shared/limits.ts';
import { readJson } from '../../shared/json.ts';
import {
  type AnyPart,
  type Message,
  type TaskSnapshot,
  type TaskState,
  type TaskUpdate,
  A2A_STATES,
  NUMBERED_STATES,
} from '../model/a2a-types.ts';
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
  oneOf,
  optionalId,
  disallowed,
  requiredId,
  shortText,
  webhookShape,
  wholeNumber,
  withMetadataFrom,
} from './fields.ts';
import { arrayOf, base64String, concat, type JsonText, withMembers } from './json-text.ts';

const part = fields({
  text: z.string().optional(),
  raw: base64.optional(),
  url: fileUrl.optional(),
  data: z.unknown().optional(),
  filename: shortText.optional(),
  mediaType: shortText.optional(),
  metadata: jsonObject.optional(),
  file: disallowed(
    'this is an A2A 0.3 file part; in 1.0 put raw or url, filename and mediaType on the part itself',
  ),
}).transform((given, context) => {
  const others = Number('text' in given) + Number('raw' in given) + Number('url' in given);
  // Some writers send null for every field that is not set.
  if (others > 0 && given.data === null) delete given.data;
  if (given.filename === '') delete given.filename;
  if (given.mediaType === '') delete given.mediaType;
  if (others + Number('data' in given) !== 1)
    context.addIssue('a part needs exactly one of text, raw, url and data');
  return given as GivenPart;
});

const webhook = {
  ...webhookShape,
  authentication: fields({
    schemes: disallowed('this is the A2A 0.3 form; in 1.0 give one scheme'),
    scheme: authenticationScheme,
    credentials,
  }).optional(),
};

const legacyWebhook = disallowed(
  'this is the A2A 0.3 name; in 1.0 use configuration.taskPushNotificationConfig',
);
const oneWebhook = fields({ taskId: requiredId, id: requiredId });

function partJson(given: AnyPart): JsonText {
  if (!('file' in given)) return JSON.stringify(given);
  const { file, size, ...details } = given;
  return withMembers(JSON.stringify(details), { raw: base64String({ file, size }) });
}

/** Writes a message or an artifact. */
export function withParts({ parts, ...holder }: { parts: AnyPart[] }): JsonText {
  return withMembers(JSON.stringify(holder), { parts: arrayOf(parts, partJson) });
}

/** Stored JSON is parsed only if it may refer to a file. */
function messageJson(stored: string): JsonText {
  return stored.includes('"file":') ? withParts(readJson(stored) as Message) : stored;
}

export function taskJson({ json, rest }: TaskSnapshot): JsonText {
  if (!rest) return json;
  const { artifacts, history } = rest;
  return withMembers(json, {
    artifacts: artifacts && arrayOf(artifacts, withParts),
    history: history && arrayOf(history, messageJson),
  });
}

function updateJson(update: TaskUpdate): JsonText {
  if ('statusUpdate' in update) return JSON.stringify(update);
  const { artifact, ...about } = update.artifactUpdate;
  return concat(
    '{"artifactUpdate":',
    withMembers(JSON.stringify(about), { artifact: withParts(artifact) }),
    '}',
  );
}

export const codecV1: Codec = {
  version: '1.0',
  send: fields({
    message: messageWith(optionalId, part, 'ROLE_USER'),
    configuration: fields({
      acceptedOutputModes: list(shortText).optional(),
      taskPushNotificationConfig: fields(webhook).optional(),
      pushNotificationConfig: legacyWebhook,
      historyLength,
      returnImmediately: z.boolean().optional(),
    }).optional(),
    pushNotificationConfig: legacyWebhook,
    metadata: jsonObject.optional(),
  }).transform(({ message, configuration, metadata }) => ({
    message: withMetadataFrom(metadata, message),
    webhook: configuration?.taskPushNotificationConfig,
    historyLength: configuration?.historyLength,
    blocking: !configuration?.returnImmediately,
  })),
  createWebhook: fields({
    pushNotificationConfig: disallowed('this is the A2A 0.3 form; in 1.0 put url and the rest beside taskId'),
    taskId: requiredId,
    ...webhook,
  }).transform(({ taskId, ...given }) => ({ taskId, webhook: given })),
  getWebhook: oneWebhook,
  listWebhooks: fields({ taskId: requiredId, pageSize: wholeNumber(0).optional(), pageToken: optionalId }),
  deleteWebhook: oneWebhook,
  urlField: { inSend: 'configuration.taskPushNotificationConfig.url', inCreate: 'url' },

  task: taskJson,
  taskEvent: (snapshot) =>
    snapshot.rest ? concat('{"task":', taskJson(snapshot), '}') : `{"task":${snapshot.json}}`,
  update: updateJson,
  webhook: (view) => JSON.stringify(view),
  webhooks: (configs, nextPageToken) => JSON.stringify({ configs, nextPageToken }),
  empty: '{}',
};

const stateFilter = oneOf<TaskState | undefined>(
  Object.fromEntries([
    ...['task_state_unspecified', '0'].map((name) => [name, undefined] as const),
    ...NUMBERED_STATES.flatMap((state, index) =>
      [state, A2A_STATES[state].toLowerCase(), index + 1].map((name) => [name, state] as const),
    ),
  ]),
  'a task state, such as "TASK_STATE_COMPLETED"',
);

export const taskParams = fields({ id: requiredId, historyLength });

export const listParams = fields({
  contextId: optionalId,
  status: stateFilter.optional(),
  pageSize: wholeNumber(1, LIMITS.largestPageSize).default(LIMITS.defaultPageSize),
  pageToken: optionalId,
  historyLength,
  statusTimestampAfter: z.iso
    .datetime({ offset: true, error: 'must be an ISO 8601 time, such as 2030-01-31T09:00:00Z' })
    // Parsing drops what is finer than a millisecond, which would let in a task from just before.
    .transform((time) => Date.parse(time) + Number(/\.\d{3}0*[1-9]/.test(time)))
    .optional(),
  // A query string has only words.
  includeArtifacts: z
    .union([z.boolean(), z.stringbool({ truthy: ['true'], falsy: ['false'] })], 'must be true or false')
    .default(false),
});
