// A serving relay stores its public address, so that the operator's commands can make links.
import { jsonBytes } from '../../shared/bytes.ts';
import { PUBLIC_URL_KEY } from '../store/store-keys.ts';
import { modify, parsed, type RelayStore } from '../store/store.ts';

export function storePublicUrl(store: RelayStore, url: string): Promise<void> {
  return modify(store, PUBLIC_URL_KEY, (stored) => (parsed(stored) === url ? undefined : jsonBytes(url)));
}

/** Null if the relay has never been served. */
export async function readPublicUrl(store: RelayStore): Promise<string | null> {
  return parsed<string>(await store.get(PUBLIC_URL_KEY));
}
