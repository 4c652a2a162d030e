import type { z } from 'zod';
import { invalidField } from './errors.ts';

const TYPES: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

function bound(origin: string, side: 'at least' | 'at most', limit: number | bigint): string {
  const amount = `${side} ${limit.toLocaleString('en')}`;
  if (origin === 'string') return `use ${amount} characters`;
  return origin === 'array' ? `give ${amount}` : `give a number of ${amount}`;
}

/** Says in plain words what to do about an issue. A schema's own message comes before this. */
function problemOf(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input == null
        ? 'this is needed'
        : `give ${TYPES[issue.expected] ?? 'another kind of value'}`;
    case 'too_small':
      return issue.origin === 'string' && issue.minimum === 1
        ? 'this cannot be empty'
        : bound(issue.origin, 'at least', issue.minimum);
    case 'too_big':
      return bound(issue.origin, 'at most', issue.maximum);
    case 'invalid_value':
      return `choose one of ${issue.values.join(', ')}`;
    case 'unrecognized_keys':
      return `there is no field called ${issue.keys.join(' or ')}`;
    case 'invalid_format':
      return issue.format === 'url'
        ? 'give a whole web address, such as https://example.org'
        : `this is not valid ${issue.format === 'regex' ? 'here' : issue.format}`;
    default:
      return 'this is not one of the values that it can take';
  }
}

/** Returns the parsed input, or throws an error that names the first invalid field. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  name = 'input',
): z.output<Schema> {
  const parsed = schema.safeParse(input, { error: problemOf });
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw invalidField(issue?.path.join('.') || name, issue?.message ?? '');
}
