// A device's two secrets: the code in its link, and the credential that it gets for the code.
import { randomBytes } from 'node:crypto';
import type { DeviceActor } from '../../contract/api.ts';
import type { Device } from '../../contract/devices.ts';
import { MINUTE } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { hashKey } from '../../shared/key-hash.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import { newId } from '../core/ids.ts';
import { notPaired } from './rights.ts';
import { deviceByHash, deviceById } from './rows.ts';

const LINK_MINUTES = 10;

/** A browser sends a cookie to every port of its host, and a script can read storage, so neither half opens anything alone. */
export interface Credential {
  cookieHalf: string;
  pageHalf: string;
}

const hashOf = ({ cookieHalf, pageHalf }: Credential): string => hashKey(`${cookieHalf} ${pageHalf}`);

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

export async function pairDevice(
  { store, clock, ownerEvents }: Core,
  code: string,
): Promise<{ device: Device; credential: Credential }> {
  function invitedId(): string {
    const invited = deviceByHash(store, hashKey(code));
    if (invited?.expiresAt && invited.expiresAt > clock.now()) return invited.id;
    throw new IntrayError(
      'unauthenticated',
      `This link has been used, or its ${LINK_MINUTES} minutes are over. Make a new one on the computer that runs Intray.`,
    );
  }
  // Anyone can send a code, so a wrong one must not cost a commit.
  invitedId();
  return store.write((tx) => {
    const [id, credential] = [invitedId(), { cookieHalf: newSecret(), pageHalf: newSecret() }];
    tx.sql(
      'UPDATE devices SET hash = :hash, pairedAt = :now, lastUsedAt = :now, expiresAt = NULL WHERE id = :id',
    ).run({ hash: hashOf(credential), now: clock.now(), id });
    tx.afterCommit(() => ownerEvents.changed('devices'));
    return { device: deviceById(store, id)!, credential };
  });
}

/** Finds the device that holds the credential, and records its use. */
export function authenticateDevice(
  { store, clock, log, ownerEvents }: Core,
  credential: Credential,
): DeviceActor {
  const device = deviceByHash(store, hashOf(credential));
  if (!device?.pairedAt) throw notPaired();
  const now = clock.now();
  if (Math.abs(now - (device.lastUsedAt ?? 0)) >= MINUTE)
    store
      .write((tx) => tx.sql('UPDATE devices SET lastUsedAt = ? WHERE id = ?').run(now, device.id))
      .then(
        () => ownerEvents.changed('devices'),
        (error: unknown) => log.warn({ err: error }, "a device's use was not recorded"),
      );
  return { kind: 'device', id: device.id };
}
