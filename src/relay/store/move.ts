// Copies a stopped relay's store into an empty one.
import { createHash } from 'node:crypto';
import { IntrayError } from '../../shared/errors.ts';
import { pack } from '../../tunnel/pack.ts';
import { NO_BYTES } from '../../shared/bytes.ts';
import { heldIn } from '../away/held-amounts.ts';
import { HANDLES, INVITATIONS, MOVING_KEY, OWNERS } from './store-keys.ts';
import { mapConcurrently, modify, type RelayStore, entriesOf } from './store.ts';

/** Few, since an entry can be as large as the largest request. */
const QUEUES_AT_ONCE = 8;

export interface Moved {
  handles: number;
  invitations: number;
  heldMessages: number;
  heldBytes: number;
}

function changedMeanwhile(): IntrayError {
  return new IntrayError(
    'conflict',
    'What NATS holds differs from what was sent to it. Stop every relay node, and run the move again.',
  );
}

async function digestOf(store: RelayStore, queue: string): Promise<string> {
  const digest = createHash('sha256');
  for await (const { label, value } of entriesOf(store, queue))
    digest.update(pack([Buffer.from(label), value]));
  return digest.digest('hex');
}

async function copyQueue(from: RelayStore, to: RelayStore, queue: string): Promise<void> {
  for await (const { label, value } of entriesOf(from, queue))
    await to.append(queue, (await to.firstAndLast(queue))?.last.seq ?? 0, label, value);
  if ((await digestOf(from, queue)) !== (await digestOf(to, queue))) throw changedMeanwhile();
}

/** Returns how many. */
async function copyKeys(from: RelayStore, to: RelayStore, prefix: string): Promise<number> {
  const keys = await from.keys(prefix);
  await mapConcurrently(keys, async (key) => {
    const value = (await from.get(key))?.value ?? NO_BYTES;
    await modify(to, key, () => value);
    if (!(await to.get(key))?.value.equals(value)) throw changedMeanwhile();
  });
  return keys.length;
}

/**
 * Verifies all that it writes. An interrupted move leaves `MOVING_KEY` behind, and the next one then starts
 * afresh.
 */
export async function moveStore(from: RelayStore, to: RelayStore): Promise<Moved> {
  if (await to.get(MOVING_KEY)) for (const prefix of [HANDLES, OWNERS]) await to.clear(prefix);
  else if ((await to.keys(HANDLES)).length > 0)
    throw new IntrayError(
      'conflict',
      'That NATS already holds a relay with handles, and two relays cannot be merged. Nothing was moved.',
    );
  await modify(to, MOVING_KEY, () => NO_BYTES);

  await copyKeys(from, to, OWNERS);
  const queues = await from.queues(OWNERS);
  await mapConcurrently(queues, (queue) => copyQueue(from, to, queue), QUEUES_AT_ONCE);
  const invitations = await copyKeys(from, to, INVITATIONS);
  // Handles are copied last, since an owner's data is reachable only through the handle.
  const handles = await copyKeys(from, to, HANDLES);
  const held = await mapConcurrently(queues, (queue) => heldIn(to, queue));
  await modify(to, MOVING_KEY, () => null);
  return {
    handles,
    invitations,
    heldMessages: held.reduce((sum, { count }) => sum + count, 0),
    heldBytes: held.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}
