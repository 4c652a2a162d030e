// A request to connect is accepted or declined. Letting it in like other mail would connect nobody.
import { IntrayError } from '../../shared/errors.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { TaskRow } from './rows.ts';

/** What an open request to connect says of its sender. Nothing in it is proved. */
export interface Claim {
  address: string | null;
  handle: string;
  nonce: string;
}

export function readClaim({ sql }: Reader, task: TaskRow): Claim | undefined {
  return sql<Claim>('SELECT address, handle, nonce FROM introductionRequests WHERE taskSeq = ?').get(
    task.seq,
  );
}

export function saveClaim(tx: Transaction, { seq }: TaskRow, { address, handle, nonce }: Claim): void {
  tx.sql('REPLACE INTO introductionRequests (taskSeq, address, handle, nonce) VALUES (?, ?, ?, ?)').run(
    seq,
    address,
    handle,
    nonce,
  );
}

export const asksToConnect = (store: Reader, task: TaskRow): boolean => readClaim(store, task) !== undefined;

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
