import type { contactProcedures, Key } from '../../contract/contacts.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import type { FollowRename } from '../core/renames.ts';
import { findAgent } from '../directory/agents.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { withoutUndefined } from '../core/values.ts';
import { refuseIfAsksToConnect } from '../tasks/introductions.ts';
import { requireTask } from '../tasks/rows.ts';
import {
  contactById,
  type ContactRow,
  contactNamed,
  findContact,
  insertContact,
  listContacts,
  requireFreeName,
  saveContact,
} from '../directory/contacts.ts';
import type { OfferKey } from '../tasks/key-offers.ts';
import { findKey, issueKey, listKeys, revokeKey } from '../directory/keys.ts';
import { readTrustedAs, setTrustedAs } from '../tasks/strangers.ts';
import { contactMapper } from './views.ts';

export function contactHandlers(
  core: TaskCore,
  offerKey: OfferKey,
  followers: readonly FollowRename[],
): Handlers<Exclude<keyof typeof contactProcedures, 'refusals.list'>> {
  const { store, clock, directory, identity } = core;

  /** A key's successor lasts as long as the key was given. */
  const renewedExpiry = ({ createdAt, expiresAt }: Key): number | null =>
    expiresAt === null ? null : clock.now() + Math.max(expiresAt - createdAt, SECOND);

  function update(tx: Transaction, contact: ContactRow, change: Partial<ContactRow>): ContactRow {
    directory.touch(tx);
    return saveContact(tx, { ...contact, ...withoutUndefined(change) });
  }

  return {
    'contacts.list'({ agent }) {
      const agentId = agent === undefined ? undefined : findAgent(store, agent).id;
      return listContacts(store)
        .filter((contact) => agentId === undefined || contact.agentId === agentId)
        .map(contactMapper(core));
    },

    'contacts.set': ({ id, ...change }) =>
      store.write((tx) => {
        const contact = findContact(store, id);
        if (
          contact.kind !== 'caller' &&
          ((change.trust ?? contact.trust) !== contact.trust ||
            (change.name ?? contact.name) !== contact.name)
        )
          throw new IntrayError(
            'invalid_params',
            `Only the limits of ${contact.name} can be changed. An agent's policy decides whether anonymous callers may write.`,
          );
        if (change.name !== undefined) requireFreeName(store, contact.agentId, change.name, contact.id);
        const saved = update(tx, contact, change);
        if (saved.name !== contact.name)
          for (const follow of followers)
            follow(tx, { from: contact.name, to: saved.name, contactId: contact.id });
        return contactMapper(core)(saved);
      }),

    'contacts.trustSender': ({ id, name, offer, unblock }) =>
      store.write((tx) => {
        const task = requireTask(store, id);
        refuseIfAsksToConnect(store, task);
        const sender = contactById(store, readTrustedAs(store, task) ?? task.contactId);
        if (sender.isRemoved)
          throw new IntrayError('conflict', `You removed ${sender.name}. Add them again to trust them.`);
        if (sender.trust === 'blocked' && !unblock)
          throw new IntrayError(
            'conflict',
            `${sender.name} is blocked, and trusting them would lift the block.`,
            {
              hint: 'Add --unblock to do that.',
            },
          );
        if (sender.kind !== 'anonymous') {
          update(tx, sender, { trust: 'trusted' });
          return null;
        }
        if (name === undefined)
          throw new IntrayError(
            'invalid_params',
            'The sender is anonymous, so give the new contact a name.',
            {
              field: 'name',
            },
          );
        requireFreeName(store, task.agentId, name);
        const contact = insertContact(tx, {
          agentId: task.agentId,
          kind: 'caller',
          name,
          createdAt: clock.now(),
        });
        const key = issueKey(tx, core, contact, null);
        setTrustedAs(tx, task, contact.id);
        if (offer) offerKey(tx, task, key);
        else core.changes.change(tx, task, {});
        return key;
      }),

    'keys.list': () => listKeys(store),

    'keys.create': ({ name, agent, screened, addKey, expiresAt, ...limits }) =>
      store.write((tx) => {
        const agentId = findAgent(store, agent).id;
        const known = contactNamed(store, agentId, name);
        const change = { ...limits, trust: screened ? ('screened' as const) : undefined };
        if (addKey && known?.kind === 'caller')
          return issueKey(tx, core, update(tx, known, change), expiresAt);
        requireFreeName(store, agentId, name, undefined, 'Or give them another key, with --add-key.');
        const contact = insertContact(tx, {
          ...change,
          agentId,
          kind: 'caller',
          name,
          createdAt: clock.now(),
        });
        return issueKey(tx, core, contact, expiresAt);
      }),

    'keys.rotate': ({ id, graceSeconds, expiresAt }) =>
      store.write((tx) => {
        const old = findKey(store, id);
        const endsAt = Math.min(old.expiresAt ?? Infinity, clock.now() + graceSeconds * SECOND);
        if (graceSeconds === 0) revokeKey(tx, core, old.id, { isRotation: true });
        else tx.sql('UPDATE keys SET expiresAt = ? WHERE id = ?').run(endsAt, old.id);
        const contact = contactById(store, old.contactId);
        return issueKey(tx, core, contact, expiresAt === undefined ? renewedExpiry(old) : expiresAt);
      }),

    'keys.revoke': ({ id }) =>
      store.write((tx) => {
        revokeKey(tx, core, findKey(store, id).id);
        return findKey(store, id);
      }),

    async 'keys.ownerToken'({ agent: name, seconds }) {
      const { SignJWT } = await import('jose/jwt/sign');
      const agent = findAgent(store, name);
      const issuedAt = Math.floor(clock.now() / SECOND);
      const token = await new SignJWT()
        .setProtectedHeader({ alg: 'EdDSA', typ: 'JWT' })
        .setIssuer('intray')
        .setAudience(agent.id)
        .setIssuedAt(issuedAt)
        .setExpirationTime(issuedAt + seconds)
        .sign(identity.signing.privateKey);
      return { token, address: directory.address(agent.slug), expiresAt: (issuedAt + seconds) * SECOND };
    },
  };
}
