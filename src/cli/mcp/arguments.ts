// Takes every tool's arguments for what they mean. Models write "5" for 5, and null for what they leave out.
import { Transform } from 'node:stream';
import { z } from 'zod';
import { hasInexactNumber, isContainer, JsonNumber, plainNumber, readJson } from '../../shared/json.ts';

type Schema = z.core.JSONSchema.JSONSchema;
const LINE_FEED = 0x0a;

function fromJsonText(given: unknown): unknown {
  try {
    return typeof given === 'string' ? readJson(given.trim()) : given;
  } catch {
    // The schema refuses it, and names the argument.
    return given;
  }
}

function meant(schema: Schema, given: unknown): unknown {
  if (schema.type === 'string') {
    if (typeof given === 'number' || given instanceof JsonNumber) return JSON.stringify(given);
    return schema.enum && typeof given === 'string' ? given.trim().toLowerCase() : given;
  }
  const value = fromJsonText(given);
  if (!isContainer(value)) return plainNumber(value);
  if (schema.type === 'array') return [value].flat().map((item) => meant(schema.items as Schema, item));
  const { properties, required } = schema;
  if (!properties || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, each]): [string, unknown][] => {
      if (!Object.hasOwn(properties, name)) return [[name, each]];
      const property = properties[name] as Schema;
      const read = meant(property, each);
      // An empty text is the content of an empty file.
      const isUnset = read === null || (read === '' && name !== 'text');
      return isUnset && !required?.includes(name) ? [] : [[name, read]];
    }),
  );
}

/** Hosts are still shown the strict schema. */
export function lenient<Input extends z.ZodObject>(input: Input): z.ZodType<z.output<Input>> {
  const schema = z.toJSONSchema(input, { io: 'input' });
  return z.preprocess((given) => meant(schema, given), input);
}

function withArgumentsQuoted(line: Buffer): Buffer | string {
  const text = line.toString();
  const message =
    hasInexactNumber(text) &&
    (fromJsonText(text) as { method?: string; params?: { arguments?: unknown } } | null);
  const given = message && message.method === 'tools/call' && message.params?.arguments;
  if (!isContainer(given)) return line;
  const quoted = Object.entries(given).map(([name, value]: [string, unknown]) => [
    name,
    typeof value === 'object' && value !== null ? JSON.stringify(value) : value,
  ]);
  return `${JSON.stringify({ ...message, params: { ...(message as { params: object }).params, arguments: Object.fromEntries(quoted) as object } })}\n`;
}

/**
 * The SDK rounds numbers as it reads a request. So this stream turns the arguments of such a call into JSON text,
 * which `lenient` reads exactly. A line past `longestLine` is handed on, for the SDK to refuse.
 */
export function keepingDigits(longestLine: number): Transform {
  let pending: Buffer[] = [];
  let bytes = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let start = 0, end; start < chunk.length; start = end) {
        end = chunk.indexOf(LINE_FEED, start) + 1 || chunk.length;
        pending.push(chunk.subarray(start, end));
        bytes += end - start;
        if (chunk[end - 1] !== LINE_FEED && bytes <= longestLine) break;
        this.push(withArgumentsQuoted(Buffer.concat(pending)));
        [pending, bytes] = [[], 0];
      }
      done();
    },
  });
}
