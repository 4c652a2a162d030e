// Opens the relay's store for one of its operator's commands.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type * as Operator from '../relay/operator.ts';
import type { Moved } from '../relay/store/move.ts';
import type { Cluster } from '../relay/store/router.ts';
import { IntrayError } from '../shared/errors.ts';
import { readNatsOptionsForMail } from './nats-options.ts';
import { readFolder, readWhere, type WhereOptions } from './relay-options.ts';

async function requireRelayIn(data: string): Promise<void> {
  const { STORE_FILE } = await import('../relay/store/sqlite/store.ts');
  if (!existsSync(join(data, STORE_FILE)))
    throw new IntrayError('not_found', `${data} holds no relay. Give the --data of \`intray relay serve\`.`);
}

/** Opens the relay's store for one piece of work. With `existing`, a store that is not there is an error and is not created. */
export async function operate<Result>(
  options: WhereOptions,
  store: 'create' | 'existing',
  work: (operator: typeof Operator, cluster: Cluster) => Promise<Result>,
): Promise<Result> {
  const { data, nats } = readWhere(options);
  const mustExist = store === 'existing';
  const [operator, { openCluster }, { closeCluster }, { relayLog }] = await Promise.all([
    import('../relay/operator.ts'),
    import('../relay/store/open.ts'),
    import('../relay/store/router.ts'),
    import('../relay/log.ts'),
  ]);
  if (mustExist && data !== undefined) await requireRelayIn(data);
  const cluster = await openCluster({ data, nats: nats && { ...nats, mustExist } }, relayLog());
  try {
    return await work(operator, cluster);
  } finally {
    await closeCluster(cluster);
  }
}

export async function move(options: WhereOptions): Promise<Moved> {
  const [data, nats] = [readFolder(options), readNatsOptionsForMail(options)];
  if (!nats) throw new IntrayError('invalid_params', 'Name the NATS to move to with --nats URL.');
  await requireRelayIn(data);
  const [{ moveToNats }, { relayLog }] = await Promise.all([
    import('../relay/store/open.ts'),
    import('../relay/log.ts'),
  ]);
  return moveToNats(data, nats, relayLog());
}
