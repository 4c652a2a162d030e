// Narrows a list's ranges to the tasks that have a label.
import { narrowed, type Range } from './paging.ts';

/** In a join with USING, a shared column is the left table's, so the label's own index gives the order. */
const LABELLED_TASKS = `(SELECT *, taskSeq AS seq FROM taskLabels)
  CROSS JOIN tasks USING (seq, agentId, bucket, priority, setBacks, updatedAt)`;

const LABEL_ID = '(SELECT id FROM labels WHERE key = ?)';

/** For a range of one agent and bucket. It reads only the label's tasks. */
export function fromLabel({ where, values }: Range, key: string): Range {
  return { from: LABELLED_TASKS, where: `labelId = ${LABEL_ID} AND ${where}`, values: [key, ...values] };
}

/** For any other range. It checks each of the range's tasks. */
export function havingLabel(range: Range, key: string): Range {
  return narrowed(range, `(SELECT 1 FROM taskLabels WHERE taskSeq = seq AND labelId = ${LABEL_ID})`, key);
}
