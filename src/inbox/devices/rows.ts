import type { Device } from '../../contract/devices.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Reader } from '../../sqlite/store.ts';

type DeviceRow = Omit<Device, 'mayAcceptHooks'> & { mayAcceptHooks: number };

const SELECT = 'SELECT id, name, pairedAt, expiresAt, lastUsedAt, mayAcceptHooks FROM devices';

function select({ sql }: Reader, clause: string, value: string | number): Device[] {
  return sql<DeviceRow>(`${SELECT} ${clause}`)
    .all(value)
    .map((row) => ({ ...row, mayAcceptHooks: row.mayAcceptHooks === 1 }));
}

/** Leaves out those whose link ran out unopened. */
export function listDevices(reader: Reader, now: number): Device[] {
  return select(reader, 'WHERE pairedAt NOT NULL OR expiresAt > ? ORDER BY rowid', now);
}

export function deviceById(reader: Reader, id: string): Device | undefined {
  return select(reader, 'WHERE id = ?', id)[0];
}

export function deviceByHash(reader: Reader, hash: string): Device | undefined {
  return select(reader, 'WHERE hash = ?', hash)[0];
}

export function deviceNamed(devices: Device[], name: string): Device | undefined {
  return devices.find((device) => device.name.toLowerCase() === name.normalize().toLowerCase());
}

export function findDevice(reader: Reader, now: number, idOrName: string): Device {
  const devices = listDevices(reader, now);
  const found = devices.find(({ id }) => id === idOrName.toLowerCase()) ?? deviceNamed(devices, idOrName);
  if (found) return found;
  throw new IntrayError('not_found', `There is no device "${idOrName}".`, {
    hint: '`intray devices list` shows them.',
  });
}
