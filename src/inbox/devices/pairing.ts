// A device's two secrets: the code in its link, and the credential that it gets for the code.
import { randomBytes } from 'node:crypto';
import type { Device } from '../../contract/devices.ts';
import { MINUTE } from '../../shared/clock.ts';
import { hashKey } from '../../shared/key-hash.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import { newId } from '../core/ids.ts';
import { deviceById } from './rows.ts';

const LINK_MINUTES = 10;

const newSecret = (): string => randomBytes(32).toString('base64url');

export function addDevice(tx: Transaction, { store, clock }: Core, name: string): Device & { code: string } {
  const [id, code] = [newId('device'), newSecret()];
  tx.sql('INSERT INTO devices (id, name, hash, expiresAt) VALUES (?, ?, ?, ?)').run(
    id,
    name,
    hashKey(code),
    clock.now() + LINK_MINUTES * MINUTE,
  );
  return { ...deviceById(store, id)!, code };
}
