import { randomBytes } from 'node:crypto';
import { type KeyPair, signingKeyPair } from '../../tunnel/keys.ts';
import type { Store } from '../core/store.ts';

export interface Identity {
  /** Derives the signing pair, and the pair that held mail is sealed to. It never leaves the inbox or its backups. */
  secret: string;
  /** Keys the hash behind operation ids. The relay has it too. */
  idSecret: string;
  epoch: number;
  signing: KeyPair;
}

const newSecret = (): string => randomBytes(32).toString('base64url');

/** Made on the first start. */
export function loadIdentity({ sql }: Store): Identity {
  const stored =
    sql<Omit<Identity, 'signing'>>('SELECT * FROM identity').get() ??
    sql<Omit<Identity, 'signing'>>('INSERT INTO identity VALUES (?, ?, 1) RETURNING *').get(
      newSecret(),
      newSecret(),
    );
  if (!stored) throw new Error('The identity was not stored.');
  return { ...stored, signing: signingKeyPair(stored.secret) };
}
