// A request to connect is accepted or declined. Letting it in like other mail would connect nobody.
import { IntrayError } from '../../shared/errors.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { TaskRow } from './rows.ts';

export function asksToConnect({ sql }: Reader, task: TaskRow): boolean {
  return sql('SELECT 1 FROM introductionRequests WHERE taskSeq = ?').get(task.seq) !== undefined;
}

export function refuseIfAsksToConnect(store: Reader, task: TaskRow): void {
  if (asksToConnect(store, task))
    throw new IntrayError(
      'unsupported_operation',
      'This is a request to connect, so accept it or decline it.',
      {
        hint: `To accept it: intray contacts accept ${task.id}`,
      },
    );
}
