// The deadline that a caller may give a task, as `metadata.intray.deadline`.
import { parseDateTime } from '../../shared/date-time.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { JsonObject } from './a2a-types.ts';
import { member, textOf } from './decisions/json.ts';

export const MISSED_DEADLINE = 'This task failed: no decision in time. Nothing was approved.';

export function deadlineIn(metadata: JsonObject | undefined): number | undefined {
  const given = textOf(member(metadata?.intray, 'deadline'));
  return given === undefined ? undefined : parseDateTime(given);
}

/** A deadline that was dropped in silence would leave its caller waiting past it. */
export function checkDeadline(metadata: JsonObject | undefined): void {
  if (member(metadata?.intray, 'deadline') != null && deadlineIn(metadata) === undefined)
    throw new IntrayError(
      'invalid_params',
      'metadata.intray.deadline must be an RFC 3339 time with its offset, such as 2027-03-31T17:00:00Z.',
      { field: 'message.metadata.intray.deadline' },
    );
}
