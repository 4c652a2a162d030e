// An agent's `v1` routes as OpenAPI 3.1, from the schemas that read their requests and type their answers.
import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import type { CardSummary } from '../card-summary.ts';
import { A2A_STATES } from '../model/a2a-types.ts';
import { invokeParams } from './invoke-api.ts';
import type { OperationName } from './operations.ts';
import { templateOf } from './routes.ts';
import { deliveryAnswer, errorAnswer, invokeAnswer, uploadAnswer } from './v1-answers.ts';
import { snakeCase } from '../codecs/fields.ts';

/** Requests are read in either case, and the `v1` routes are documented in snake_case. */
function inSnakeCase({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  const { properties, required } = jsonSchema;
  if (properties)
    jsonSchema.properties = Object.fromEntries(
      Object.entries(properties).map(([name, schema]) => [snakeCase(name), schema]),
    );
  if (required) jsonSchema.required = required.map(snakeCase);
}

function json(schema: z.ZodType, override?: typeof inSnakeCase): object {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io: 'input', override });
  return { 'application/json': { schema: described } };
}

const answer = (description: string, schema: z.ZodType): object => ({ description, content: json(schema) });

const parts = z.array(z.looseObject({ text: z.string().optional() }));
const taskAnswer = z.looseObject({
  id: z.string(),
  status: z.looseObject({ state: z.enum(Object.values(A2A_STATES)), message: z.looseObject({ parts }) }),
  artifacts: z.array(z.looseObject({ parts })).optional(),
});
const statusErrorAnswer = z.object({ error: z.looseObject({ code: z.int(), message: z.string() }) });

const BINARY = { type: 'string', format: 'binary' };

const OPERATIONS: Partial<Record<OperationName, { responses: object } & Record<string, unknown>>> = {
  invoke: {
    summary: 'Send a message, and wait up to 60 s for the reply',
    requestBody: { required: true, content: json(invokeParams, inSnakeCase) },
    responses: {
      200: answer('A reply, a question or a decline.', invokeAnswer),
      202: answer('Delivered, and not answered yet. Collect the reply with GetTask.', invokeAnswer),
    },
  },
  // It is A2A's own route, and here because a caller that got 202 needs it.
  GetTask: {
    summary: 'Read a task, with its reply once there is one',
    responses: { 200: answer('The A2A task.', taskAnswer), default: answer('An error.', statusErrorAnswer) },
  },
  upload: {
    summary: 'Upload a file to attach. It needs a key, and is kept for a day',
    parameters: [
      { name: 'filename', in: 'query', description: 'For bare bytes.', schema: { type: 'string' } },
    ],
    requestBody: {
      required: true,
      content: {
        'multipart/form-data': {
          schema: { type: 'object', properties: { file: BINARY }, required: ['file'] },
        },
        'application/octet-stream': { schema: BINARY },
      },
    },
    responses: { 200: answer('The id to give in `attachments`.', uploadAnswer) },
  },
  listDeliveries: {
    summary: "Read a webhook's delivery log",
    responses: { 200: answer('Its deliveries.', z.object({ deliveries: z.array(deliveryAnswer) })) },
  },
  redeliver: {
    summary: 'Send a delivery again',
    responses: { 200: answer('The delivery.', deliveryAnswer) },
  },
};

const PATHS = Object.fromEntries(
  Object.entries(OPERATIONS).map(([operationId, operation]) => {
    const { method, path } = templateOf(operationId as OperationName);
    const parameters = Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({
      name,
      in: 'path',
      required: true,
      schema: { type: 'string' },
    }));
    const responses = { default: answer('An error.', errorAnswer), ...operation.responses };
    return [path, { [method.toLowerCase()]: { operationId, parameters, ...operation, responses } }];
  }),
);

export function openApiFor({ name, description, address, policy, policyText }: CardSummary): object {
  return {
    openapi: '3.1.0',
    info: { title: name, description: `${description}\n\n${policyText}`, version: manifest.version },
    servers: [{ url: address.slice(0, -1) }],
    security: [{ bearer: [] }, { agentApiKey: [] }, ...(policy === 'open' ? [{}] : [])],
    paths: PATHS,
    components: {
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer' },
        agentApiKey: { type: 'apiKey', in: 'header', name: 'X-Agent-API-Key' },
      },
    },
  };
}
