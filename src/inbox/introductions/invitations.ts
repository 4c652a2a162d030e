// Links that connect their holder with no further Accept. Each works once.
import { randomBytes } from 'node:crypto';
import type { Invitation } from '../../contract/introductions.ts';
import { CODE_CHARACTERS, contactLink, splitContactLink } from '../../shared/contact-link.ts';
import { IntrayError } from '../../shared/errors.ts';
import { hashKey } from '../../shared/key-hash.ts';
import { unwrapped } from '../../shared/pasted-text.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import { newId } from '../core/ids.ts';
import type { ScheduledJob } from '../core/scheduled-job.ts';
import { findAgent } from '../directory/agents.ts';
import { requireFreeName } from '../directory/contacts.ts';
import type { TaskCore } from '../tasks/task-core.ts';

export interface InvitationRow {
  id: string;
  name: string | null;
  screened: 0 | 1;
}

/** The request handler has checked its expiry, against the time at which the request arrived. */
export function findInvitation({ sql }: Reader, code: string, agentId: string): InvitationRow | undefined {
  return sql<InvitationRow>('SELECT * FROM invitations WHERE hash = ? AND agentId = ?').get(
    hashKey(code),
    agentId,
  );
}

export function invitationHandlers({
  store,
  clock,
  gate,
  directory,
}: TaskCore): Handlers<`contacts.${'invite' | 'invitations' | 'withdraw'}`> {
  const expiry: ScheduledJob = gate.scheduleExpiry('invitations', async (now) => {
    const first = store.sql<number | null>('SELECT min(expiresAt) FROM invitations').pluck().get() ?? null;
    if (first === null || first > now) return first;
    await store.write((tx) => {
      tx.sql('DELETE FROM invitations WHERE expiresAt <= ?').run(now);
      directory.touch(tx);
    });
    return now;
  });

  return {
    'contacts.invite': ({ agent: named, name = null, screened, lastsMs }) =>
      store.write((tx) => {
        const { id: agentId, slug } = findAgent(store, named);
        if (name !== null) requireFreeName(store, agentId, name);
        const code = randomBytes(CODE_CHARACTERS / 2).toString('hex');
        const createdAt = clock.now();
        const invitation = { id: newId('invitation'), name, createdAt, expiresAt: createdAt + lastsMs };
        tx.sql(
          `INSERT INTO invitations (id, agentId, hash, name, screened, createdAt, expiresAt)
           VALUES (:id, :agentId, :hash, :name, :screened, :createdAt, :expiresAt)`,
        ).run({ ...invitation, agentId, hash: hashKey(code), screened: Number(screened) });
        directory.touch(tx);
        tx.afterCommit(() => expiry.runBy(invitation.expiresAt));
        const link = contactLink(directory.address(slug), code);
        return { ...invitation, agent: slug, link, isLocalOnly: directory.publicAddress(slug) === null };
      }),

    'contacts.invitations': () =>
      store
        .sql<Invitation>(
          `SELECT invitations.id, slug AS agent, name, createdAt, expiresAt
           FROM invitations JOIN agents ON agents.id = agentId WHERE expiresAt > ? ORDER BY invitations.rowid`,
        )
        .all(clock.now()),

    'contacts.withdraw': ({ id }) =>
      store.write((tx) => {
        const link = splitContactLink(unwrapped(id));
        const withdraw = tx.sql('DELETE FROM invitations WHERE id = ? OR hash = ?');
        if (withdraw.run(id.toLowerCase(), hashKey(link?.code ?? id.toLowerCase())).changes === 0)
          throw new IntrayError(
            'not_found',
            link?.code.length === CODE_CHARACTERS || /^invitation_\w+$/i.test(id)
              ? 'That is none of your open invitations. It may have been used.'
              : 'Give the whole link, or an id that `intray contacts invitations` shows.',
          );
        directory.touch(tx);
        return null;
      }),
  };
}
