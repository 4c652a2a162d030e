// Gives an inbox that was behind what the relay has kept for it.
import { MB } from '../../shared/limits.ts';
import { noAnswer } from '../../tunnel/protocol.ts';
import { pack } from '../../tunnel/pack.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { rpcCall } from '../../tunnel/transport/rpc.ts';
import { recordOf } from '../away/records.ts';
import { readRestrictions } from '../handles/directories.ts';
import { tasksPrefix } from '../store/store-keys.ts';
import type { RelayStore } from '../store/store.ts';

const BATCH_REPLICAS = 64;
const BATCH_BYTES = MB;

export async function handBack(store: RelayStore, ownerId: string, multiplexer: Multiplexer): Promise<void> {
  let batch: Buffer[] = [];
  let bytes = 0;
  async function sendBatch(): Promise<void> {
    if (batch.length > 0) await rpcCall(multiplexer, { op: 'replicas' }, noAnswer, pack(batch));
    [batch, bytes] = [[], 0];
  }

  for (const key of await store.keys(tasksPrefix(ownerId))) {
    const { replica } = recordOf(await store.get(key));
    if (replica.length > 0) batch.push(replica);
    bytes += replica.length;
    if (batch.length >= BATCH_REPLICAS || bytes >= BATCH_BYTES) await sendBatch();
  }
  await sendBatch();
  await rpcCall(
    multiplexer,
    { op: 'restrictions' },
    noAnswer,
    jsonBytes(await readRestrictions(store, ownerId)),
  );
}
