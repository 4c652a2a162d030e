// Browsers that the owner has paired with the inbox, and the pings that bring the owner to one.
import { z } from 'zod';
import { displayName } from './names.ts';
import { byId, id, nothing, procedure } from './procedure.ts';

export interface Device {
  id: string;
  name: string;
  /** Null until its link is opened. */
  pairedAt: number | null;
  /** When its link runs out. Null once it is paired. */
  expiresAt: number | null;
  /** To the minute. */
  lastUsedAt: number | null;
  mayAcceptHooks: boolean;
}

export interface NewDevice extends Device {
  /** Pairs whoever opens it first. It is returned only here. */
  url: string;
}

/** In each of these, `id` is a device's id or its name. */
export const deviceProcedures = {
  /** A device whose link is still unopened gets a new link in its place. */
  'devices.add': procedure('owner', z.object({ name: displayName })).returns<NewDevice>(),
  'devices.list': procedure('owner', nothing).returns<Device[]>(),
  /** Only an actor with `mayAcceptHooks` can give that right. */
  'devices.set': procedure('owner', byId.extend({ mayAcceptHooks: z.boolean() })).returns<Device>(),
  'devices.revoke': procedure('owner', byId).returns<Device>(),
  /** The device that calls, or null for any other actor. */
  'devices.self': procedure('owner', nothing).returns<Device | null>(),
  /** Revokes the device that calls. */
  'devices.signOut': procedure('owner', nothing).returns(),
  /** Sends a ping now, whoever is at the desk and whatever the hour. */
  'pings.test': procedure('owner', nothing).returns(),
  /** The task that a ping's link stands for, or null if it is gone. */
  'pings.open': procedure('owner', z.object({ reference: id })).returns<{ id: string | null }>(),
};
