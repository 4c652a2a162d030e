// Adds the owner's out-of-office note to a receipt as it leaves. No task or replica stores it, so it ends at its
// date on the laptop and at the relay alike.
import { readJson } from '../../shared/json.ts';
import type { RequestContext } from '../backend.ts';
import type { Task, TaskSnapshot } from '../model/a2a-types.ts';
import { outOfOfficePart, visibleNote } from '../model/out-of-office.ts';
import type { Result } from './operation-types.ts';

type Reader = Pick<RequestContext, 'tenant' | 'request' | 'contact'>;

export function taskWithNote({ tenant, request, contact }: Reader, snapshot: TaskSnapshot): TaskSnapshot {
  const note =
    snapshot.state === 'submitted' &&
    visibleNote(tenant.directory().outOfOffice, {
      at: request.arrival.at,
      isStranger: contact.kind === 'anonymous',
    });
  if (!note) return snapshot;
  const task = readJson(snapshot.json) as Task;
  const { message } = task.status;
  const parts = [...message.parts, outOfOfficePart(note)];
  return {
    ...snapshot,
    json: JSON.stringify({ ...task, status: { ...task.status, message: { ...message, parts } } }),
  };
}

export function resultWithNote(reader: Reader, result: Result): Result {
  if (!reader.tenant.directory().outOfOffice) return result;
  if ('task' in result) return { ...result, task: taskWithNote(reader, result.task) };
  if (result.kind !== 'tasks') return result;
  const tasks = result.page.tasks.map((task) => taskWithNote(reader, task));
  return { ...result, page: { ...result.page, tasks } };
}
