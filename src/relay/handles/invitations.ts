import { randomBytes } from 'node:crypto';
import { IntrayError } from '../../shared/errors.ts';
import { jsonBytes } from '../../tunnel/transport/frames.ts';
import type { Hello } from '../../tunnel/protocol.ts';
import { invitationKey, INVITATIONS } from '../store/store-keys.ts';
import { mapConcurrently, modify, parsed, type RelayStore } from '../store/store.ts';

interface Invitation {
  expiresAt: number;
  /** If set, the only handle that it can register. */
  handle: string | null;
  /** Set while the handle's record is being stored. After a crash, only that laptop can try again. */
  spentBy?: string;
}

/** Returns the code, of which only a hash is kept. */
export async function createInvitation(
  store: RelayStore,
  invitation: Invitation,
  now: number,
): Promise<string> {
  await mapConcurrently(await store.keys(INVITATIONS), (key) =>
    modify(store, key, (stored) =>
      stored && parsed<Invitation>(stored).expiresAt <= now ? null : undefined,
    ),
  );
  const code = `invite_${randomBytes(16).toString('hex')}`;
  await store.compareAndSet(invitationKey(code), null, jsonBytes(invitation));
  return code;
}

function refused(cause: string): IntrayError {
  return new IntrayError('unauthenticated', `${cause} Ask the relay's operator for an invitation.`);
}

/** Reserves the invitation. `settle` then deletes it, or frees it if the handle was not registered after all. */
export async function spendInvitation(
  store: RelayStore,
  { invite, handle, identityKey }: Hello,
  now: number,
): Promise<{ settle(isRegistered: boolean): Promise<void> }> {
  if (!invite) throw refused(`This relay does not know the handle ${handle}.`);
  const key = invitationKey(invite.trim().toLowerCase());
  const spentBy = `${identityKey} ${handle}`;
  await modify(store, key, (stored) => {
    const invitation = parsed<Invitation>(stored);
    if (!invitation || (invitation.spentBy ?? spentBy) !== spentBy)
      throw refused('The invitation is not known here: it was used, has expired, or was not copied whole.');
    if (invitation.expiresAt <= now) throw refused('The invitation has expired.');
    if ((invitation.handle ?? handle) !== handle)
      throw new IntrayError(
        'forbidden',
        `The invitation is for the handle ${invitation.handle}, and yours is ${handle}. Change your handle, and connect again.`,
      );
    return jsonBytes({ ...invitation, spentBy });
  });
  return {
    settle: (isRegistered) =>
      modify(store, key, (stored) =>
        stored && !isRegistered ? jsonBytes({ ...parsed<Invitation>(stored), spentBy: undefined }) : null,
      ),
  };
}
