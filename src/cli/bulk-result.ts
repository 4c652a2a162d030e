// The result of a command that acts on several tasks.
import type { Undoable } from '../contract/procedure.ts';
import { counted } from './terminal.ts';

type BulkResult = Undoable & { id: string | undefined; ids: string[] };

export async function withIds(ids: string[], done: Promise<Undoable>): Promise<BulkResult> {
  return { id: ids[0], ids, ...(await done) };
}

export const printCount =
  (verb: string) =>
  ({ count }: BulkResult): string =>
    count > 0 ? `${verb} ${counted(count, 'task')}.` : 'Nothing needed to change.';
