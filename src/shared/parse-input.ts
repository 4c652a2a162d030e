import type { z } from 'zod';
import { IntrayError } from './errors.ts';

/** Returns the parsed input, or throws an error that names the first invalid field. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  name = 'input',
): z.output<Schema> {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const field = issue?.path.join('.') || name;
  throw new IntrayError('invalid_params', `${field}: ${issue?.message}`, { field });
}
