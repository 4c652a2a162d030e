import { randomBytes } from 'node:crypto';
import { type KeyPair, signingKeyPair } from '../../tunnel/keys.ts';
import type { Store } from '../../sqlite/store.ts';

export interface Identity {
  /** The source of the signing key pair, and of the pair that held mail is encrypted to. It never leaves the inbox or its backups. */
  secret: string;
  /** Keys the hash behind operation ids. The relay has it too. */
  idSecret: string;
  /** Rises when a backup is restored, which outdates the search index. */
  epoch: number;
  signing: KeyPair;
}

const newSecret = (): string => randomBytes(32).toString('base64url');

/** Creates the inbox's secrets on the first start. */
export async function loadIdentity(store: Store): Promise<Identity> {
  let stored = store.sql<Omit<Identity, 'signing'>>('SELECT * FROM identity').get();
  if (!stored) {
    stored = { secret: newSecret(), idSecret: newSecret(), epoch: 1 };
    await store.write((tx) =>
      tx
        .sql('INSERT INTO identity (secret, idSecret, epoch) VALUES (:secret, :idSecret, :epoch)')
        .run(stored),
    );
  }
  return { ...stored, signing: signingKeyPair(stored.secret) };
}
