import { randomBytes } from 'node:crypto';
import { IntrayError } from '../../shared/errors.ts';
import { CODE_PREFIX, findCode } from '../../shared/relay-link.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import type { Hello } from '../../tunnel/protocol.ts';
import { invitationKey, INVITATIONS } from '../store/store-keys.ts';
import { mapConcurrently, modify, parsed, type RelayStore, type Stored } from '../store/store.ts';

const ID_CHARACTERS = 12;

export interface InvitationTerms {
  expiresAt: number;
  /** If set, the only handle that it can register. */
  handle: string | null;
  /** How many handles it can register. */
  uses: number;
}

export interface InvitationReport extends InvitationTerms {
  /** The start of the code's hash, so it is no secret. */
  id: string;
  used: number;
}

interface Invitation extends InvitationTerms {
  used: number;
  /** The laptops whose handles are being stored, each of which holds a use. After a crash, only it can try that one again. */
  spentBy: string[];
}

// Intray 0.1.0 stored no counts, and at most one laptop.
function decode(stored: Stored): Invitation {
  const { spentBy = [], ...rest } = parsed<Omit<InvitationTerms, 'uses'> & { spentBy?: string | string[] }>(
    stored,
  );
  return { uses: 1, used: 0, ...rest, spentBy: [spentBy].flat() };
}

const idOf = (key: string): string => key.slice(INVITATIONS.length).slice(0, ID_CHARACTERS);

function report(key: string, { handle, expiresAt, uses, used, spentBy }: Invitation): InvitationReport {
  return { id: idOf(key), handle, expiresAt, uses, used: used + spentBy.length };
}

/** Only a hash of the code is kept. */
export async function createInvitation(
  store: RelayStore,
  terms: InvitationTerms,
  now: number,
): Promise<InvitationReport & { code: string }> {
  await mapConcurrently(await store.keys(INVITATIONS), (key) =>
    modify(store, key, (stored) => (stored && decode(stored).expiresAt <= now ? null : undefined)),
  );
  const code = CODE_PREFIX + randomBytes(16).toString('hex');
  const key = invitationKey(code);
  const invitation = { ...terms, used: 0, spentBy: [] };
  await store.compareAndSet(key, null, jsonBytes(invitation));
  return { code, ...report(key, invitation) };
}

/** Those that have not expired, the soonest to expire first. */
export async function listInvitations(store: RelayStore, now: number): Promise<InvitationReport[]> {
  const reports = await mapConcurrently(await store.keys(INVITATIONS), async (key) => {
    const stored = await store.get(key);
    return stored ? [report(key, decode(stored))] : [];
  });
  return reports
    .flat()
    .filter(({ expiresAt }) => expiresAt > now)
    .toSorted((one, other) => one.expiresAt - other.expiresAt);
}

/** Takes its link, its code or its id. Null if there is no such invitation. */
export async function deleteInvitation(store: RelayStore, name: string): Promise<InvitationReport | null> {
  const code = findCode(name);
  const id = name.trim().toLowerCase();
  const key = code ? invitationKey(code) : (await store.keys(INVITATIONS)).find((each) => idOf(each) === id);
  let deleted: InvitationReport | null = null;
  if (key)
    await modify(store, key, (stored) => {
      deleted = stored && report(key, decode(stored));
      return stored ? null : undefined;
    });
  return deleted;
}

function refused(cause: string): IntrayError {
  return new IntrayError('unauthenticated', `${cause} Ask the relay's operator for an invitation.`);
}

/** Reserves one use. `settle` then counts it, or frees it if the handle was not registered after all. */
export async function spendInvitation(
  store: RelayStore,
  { invite, handle, identityKey }: Hello,
  now: number,
): Promise<{ settle(isRegistered: boolean): Promise<void> }> {
  if (!invite) throw refused(`This relay does not know the handle ${handle}.`);
  const key = invitationKey(invite.trim().toLowerCase());
  const laptop = `${identityKey} ${handle}`;
  const others = ({ spentBy }: Invitation): string[] => spentBy.filter((each) => each !== laptop);
  await modify(store, key, (stored) => {
    const invitation = stored && decode(stored);
    if (!invitation || invitation.used + others(invitation).length >= invitation.uses)
      throw refused(
        'The invitation is not known here: it was used up or withdrawn, has expired, or was not copied whole.',
      );
    if (invitation.expiresAt <= now) throw refused('The invitation has expired.');
    if ((invitation.handle ?? handle) !== handle)
      throw new IntrayError(
        'forbidden',
        `The invitation is for the handle ${invitation.handle}, and yours is ${handle}. Change your handle, and connect again.`,
      );
    return jsonBytes({ ...invitation, spentBy: [...others(invitation), laptop] });
  });
  return {
    settle: (isRegistered) =>
      modify(store, key, (stored) => {
        const invitation = stored && decode(stored);
        // It was withdrawn meanwhile, or a second connection of this laptop has settled it.
        if (!invitation?.spentBy.includes(laptop)) return undefined;
        const used = invitation.used + Number(isRegistered);
        return used < invitation.uses
          ? jsonBytes({ ...invitation, used, spentBy: others(invitation) })
          : null;
      }),
  };
}
