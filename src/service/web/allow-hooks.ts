// How an owner who has no window lets a device accept hooks' requests.
import type { Device } from '../../contract/devices.ts';
import type { Dispatch } from '../../inbox/dispatch.ts';
import { IntrayError } from '../../shared/errors.ts';

/** It takes an id and no name, since any program on this computer could pair a device under the same name. */
export async function allowHooks(dispatch: Dispatch, givenId: string): Promise<void> {
  const owner = { kind: 'owner', mayAcceptHooks: true } as const;
  const id = givenId.trim().toLowerCase();
  const devices = (await dispatch(owner, 'devices.list', {})) as Device[];
  if (!devices.some((device) => device.id === id))
    throw new IntrayError('not_found', `No device has the id "${givenId}".`, {
      hint: 'Start without --accept-hooks-on, and `intray devices list` shows the ids.',
    });
  await dispatch(owner, 'devices.set', { id, mayAcceptHooks: true });
}
