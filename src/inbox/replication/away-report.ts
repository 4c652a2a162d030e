// Shows the owner what the relay did in their absence: whom it refused, and which answers were collected from it.
import type { Tenant } from '../../a2a/backend.ts';
import { type ErrorCode, IntrayError, type RefusalCause } from '../../shared/errors.ts';
import { type AwayReport, statusTag } from '../../tunnel/away-report.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import type { TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';

const tagOf = ({ id, updatedAt }: Pick<TaskRow, 'id' | 'updatedAt'>): string =>
  statusTag(id, new Date(updatedAt).toISOString());

export async function applyAwayReport(
  { store, changes, tenant }: TaskCore & { tenant: Tenant },
  report: AwayReport,
): Promise<void> {
  for (const { code, cause, at, count, ...source } of report.refusals) {
    // The relay keeps no message, since one may quote the caller.
    const error = new IntrayError(code as ErrorCode, '', {
      refusal: (cause ?? undefined) as RefusalCause | undefined,
    });
    tenant.onRejected?.({ ...source, error, clientAddress: null, atRelay: { at, count } });
  }

  const collected = new Map(report.collected);
  if (collected.size === 0) return;
  const ids = store
    .sql<Pick<TaskRow, 'id' | 'updatedAt'>>(
      `SELECT id, tasks.updatedAt FROM relayCopies CROSS JOIN tasks ON id = taskId
       WHERE collectedAt IS NULL AND status NOT NULL`,
    )
    .all()
    .flatMap((task) => (collected.has(tagOf(task)) ? task.id : []));
  await forEachInBatches(store, ids, (tx, task) => {
    const collectedAt = task.collectedAt === null ? collected.get(tagOf(task)) : undefined;
    if (collectedAt) changes.change(tx, task, { flags: { collectedBy: 'fetched', collectedAt } });
    return collectedAt !== undefined;
  });
}
