// How much mail is held, as the entries' labels tell it.
// An entry's label holds the queue's running totals before and after it. So the first and last entries tell how
// much a queue holds, and the compare-and-set of an append keeps a quota exact across nodes.
// A request whose body is in chunks has an entry to itself, and the label ends with the body's id.
import { mailPrefix } from '../store/store-keys.ts';
import { type EntryHead, mapConcurrently, type RelayStore } from '../store/store.ts';

export interface Amount {
  count: number;
  bytes: number;
}

export const NOTHING: Amount = { count: 0, bytes: 0 };

export function labelOf(from: Amount, to: Amount, bodyId?: string): string {
  return [from.count, from.bytes, to.count, to.bytes, ...(bodyId ? [bodyId] : [])].join('-');
}

export const bodyIdOf = ({ label }: EntryHead): string | undefined => label.split('-')[4];

export function spanOf({ label }: EntryHead): { from: Amount; to: Amount } {
  const [fromCount = 0, fromBytes = 0, count = 0, bytes = 0] = label.split('-').map(Number);
  return { from: { count: fromCount, bytes: fromBytes }, to: { count, bytes } };
}

export function between(first: EntryHead, last: EntryHead): Amount {
  const [{ from }, { to }] = [spanOf(first), spanOf(last)];
  return { count: to.count - from.count, bytes: to.bytes - from.bytes };
}

export const amountIn = (entry: EntryHead): Amount => between(entry, entry);

export async function heldIn(store: RelayStore, queue: string): Promise<Amount> {
  const ends = await store.firstAndLast(queue);
  return ends ? between(ends.first, ends.last) : NOTHING;
}

export async function heldFor(store: RelayStore, ownerId: string): Promise<Amount> {
  const amounts = await mapConcurrently(await store.queues(mailPrefix(ownerId)), (queue) =>
    heldIn(store, queue),
  );
  return amounts.reduce(
    (sum, each) => ({ count: sum.count + each.count, bytes: sum.bytes + each.bytes }),
    NOTHING,
  );
}
