// The checks that dispatch makes of a paired device's call.
import type { Actor, DeviceActor, Input, ProcedureName } from '../../contract/api.ts';
import { deviceMay } from '../../contract/device-rights.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Reader } from '../../sqlite/store.ts';
import { deviceById } from './rows.ts';

export function notPaired(): IntrayError {
  return new IntrayError('unauthenticated', 'This browser is not paired with the inbox.');
}

/** The device is read at each call, so a change to its rights holds from the next one. */
export function ownerOn(store: Reader, { id }: DeviceActor): Actor {
  const device = deviceById(store, id);
  if (!device?.pairedAt) throw notPaired();
  return { kind: 'owner', device: id, mayAcceptHooks: device.mayAcceptHooks };
}

export function requireDeviceRight(name: ProcedureName, input?: unknown): void {
  if (deviceMay(name, input as Input<ProcedureName>)) return;
  throw new IntrayError(
    'forbidden',
    'A paired device cannot do that. Do it on the computer that runs Intray, in its window or with its command.',
  );
}

/** Keeps a device from another screen's unsent writing, which may hold a pasted key. */
export function onOwnScreen<Parsed extends object>({ id }: DeviceActor, input: Parsed): Parsed {
  return 'screen' in input ? { ...input, screen: `${id}/${String(input.screen)}` } : input;
}
