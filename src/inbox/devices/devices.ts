import type { DeviceActor } from '../../contract/api.ts';
import type { Device } from '../../contract/devices.ts';
import { webBase } from '../../contract/settings.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { addDevice, authenticateDevice, type Credential, pairDevice } from './pairing.ts';
import { deviceById, deviceNamed, findDevice, listDevices } from './rows.ts';

/** What the listener for devices needs. */
export interface Devices {
  /** Spends a link's code. */
  pair(code: string): Promise<{ device: Device; credential: Credential }>;
  /** Throws unless a paired device holds the credential. */
  authenticate(credential: Credential): DeviceActor;
  /** Called after the commit. Returns the function that stops listening. */
  onRevoked(listener: (id: string) => void): () => void;
}

type Names = `devices.${string}`;

export function createDevices(core: TaskCore): Devices & { handlers: Handlers<Names> } {
  const { store, clock, settings, ownerEvents } = core;
  const revocationListeners = new Set<(id: string) => void>();

  function write<Result>(change: (tx: Transaction) => Result): Promise<Result> {
    return store.write((tx) => {
      tx.afterCommit(() => ownerEvents.changed('devices'));
      return change(tx);
    });
  }

  function revoke(tx: Transaction, idOrName: string): Device {
    const device = findDevice(store, clock.now(), idOrName);
    tx.sql('DELETE FROM devices WHERE id = ?').run(device.id);
    tx.afterCommit(() => revocationListeners.forEach((listener) => listener(device.id)));
    return device;
  }

  const handlers: Handlers<Names> = {
    'devices.add': ({ name }) =>
      write((tx) => {
        const base = webBase(settings.get());
        if (base === null)
          throw new IntrayError('conflict', 'Intray serves no devices until it has a port for them.', {
            hint: '`intray settings set web-port 4180` gives it one.',
          });
        const namesake = deviceNamed(listDevices(store, clock.now()), name);
        if (namesake?.pairedAt)
          throw new IntrayError(
            'conflict',
            `A device called "${namesake.name}" is already paired. Choose another name, or revoke it first.`,
            { field: 'name' },
          );
        tx.sql('DELETE FROM devices WHERE id = ? OR expiresAt <= ?').run(namesake?.id ?? null, clock.now());
        const { code, ...device } = addDevice(tx, core, name);
        // A browser does not send the fragment, so no proxy logs the code and no link preview spends it.
        return { url: `${base}/#pair=${code}`, ...device };
      }),

    'devices.list': () => listDevices(store, clock.now()),

    'devices.set': ({ id, mayAcceptHooks }, { actor }) =>
      write((tx) => {
        const device = findDevice(store, clock.now(), id);
        // Otherwise an agent with a shell could pair a device of its own, and accept its own requests.
        if (mayAcceptHooks && !(actor.kind === 'owner' && actor.mayAcceptHooks))
          throw new IntrayError('forbidden', "That right is given in Intray's window, under Devices.", {
            hint: `With no window, start Intray once as \`intray serve --accept-hooks-on ${device.id}\`.`,
          });
        tx.sql('UPDATE devices SET mayAcceptHooks = ? WHERE id = ?').run(Number(mayAcceptHooks), device.id);
        return { ...device, mayAcceptHooks };
      }),

    'devices.revoke': ({ id }) => write((tx) => revoke(tx, id)),

    'devices.self': (_, { actor }) =>
      (actor.kind === 'owner' && actor.device && deviceById(store, actor.device)) || null,

    'devices.signOut': (_, { actor }) =>
      write((tx) => {
        if (actor.kind !== 'owner' || !actor.device)
          throw new IntrayError('unsupported_operation', 'Only a paired device can sign out.');
        revoke(tx, actor.device);
        return null;
      }),
  };

  return {
    handlers,
    pair: (code) => pairDevice(core, code),
    authenticate: (credential) => authenticateDevice(core, credential),
    onRevoked(listener) {
      revocationListeners.add(listener);
      return () => void revocationListeners.delete(listener);
    },
  };
}
