// Tells an inbox that is up to date from one that is behind, by the token that the last one left.
import { covers, EARLIER_TOKENS, type RelayToken, type Hello } from '../../tunnel/protocol.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import { publishedSerial } from '../away/records.ts';
import { earlierTokensKey } from '../store/store-keys.ts';
import { modify, parsed, type RelayStore } from '../store/store.ts';
import type { HandleRecord } from './handle-registry.ts';

export async function isUpToDate(store: RelayStore, record: HandleRecord, hello: Hello): Promise<boolean> {
  const { token, epoch = 0 } = record;
  if (token) return hello.wrote.some((written) => covers(written, token));
  // Only Intray 0.1.0 has connected, which left no token. Its epoch and serial are the best that there is.
  return hello.epoch >= epoch && hello.serial >= ((await publishedSerial(store, record)) ?? 0);
}

/** Oldest first. From these, a displaced inbox learns when that happened and how much mail it has missed. */
export async function heldTokens(store: RelayStore, { ownerId, token }: HandleRecord): Promise<RelayToken[]> {
  return token ? [...(parsed<RelayToken[]>(await store.get(earlierTokensKey(ownerId))) ?? []), token] : [];
}

export function rememberToken(store: RelayStore, ownerId: string, token: RelayToken): Promise<void> {
  return modify(store, earlierTokensKey(ownerId), (stored) =>
    jsonBytes([...(parsed<RelayToken[]>(stored) ?? []), token].slice(-EARLIER_TOKENS)),
  );
}
