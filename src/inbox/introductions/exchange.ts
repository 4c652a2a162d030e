// The states of an introduction, from the owner's asking or accepting until both keys are delivered.
import { randomBytes, randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { IntroductionAnswer } from '../../a2a/model/introductions.ts';
import { DAY } from '../../shared/clock.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { assignments } from '../core/values.ts';
import { findAgent } from '../directory/agents.ts';
import { connectionOf, introductionOf, type IntroductionRow, isUnderWay } from '../directory/connections.ts';
import { contactById, type ContactRow } from '../directory/contacts.ts';
import { issueKey, keyIdsOf, revokeKey } from '../directory/keys.ts';
import type { ConnectedMail } from '../outbox/connected-mail.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { giveAddress } from './contacts.ts';

type Change = Partial<IntroductionRow>;

export interface Exchange {
  /** The owner asks. `ownAddress` is null if they have no public one. */
  ask(
    tx: Transaction,
    contact: ContactRow,
    request: Pick<IntroductionRow, 'address' | 'ownAddress' | 'note' | 'invitation'>,
  ): void;
  /** The owner has accepted a request, so the address that it claims is sent a nonce. */
  accept(tx: Transaction, contact: ContactRow, address: string, theirNonce: string): void;
  /** They have returned this side's nonce. */
  takeAnswer(tx: Transaction, row: IntroductionRow, answer: IntroductionAnswer): void;
  /** Stores their key, which came in the request's task. */
  takeOfferedKey(tx: Transaction, row: IntroductionRow, key: string): void;
  /** They have removed the owner, and said so with this key. */
  takeEndNotice(tx: Transaction, contactId: string, keyId: string): void;
  /** Deletes an introduction that has nothing left to do. */
  finish(tx: Transaction, row: IntroductionRow): void;
  /** Stores progress, and ends the introduction if nothing is left to do. */
  advance(tx: Transaction, row: IntroductionRow, change: Change): void;
  /** Stores when to try again. */
  schedule(
    tx: Transaction,
    row: IntroductionRow,
    change: Pick<Change, 'failures' | 'problem' | 'nextAttemptAt'>,
  ): void;
  fail(tx: Transaction, row: IntroductionRow, state: 'declined' | 'failed', problem: string): void;
  /** Emits `change` after each commit that changed an introduction. */
  events: EventEmitter<{ change: [] }>;
}

export function createExchange(core: TaskCore, mail: ConnectedMail): Exchange {
  const { clock, directory, ownerEvents } = core;
  const events = new EventEmitter<{ change: [] }>().setMaxListeners(0);

  function update(tx: Transaction, { seq }: IntroductionRow, change: Change): void {
    tx.sql(`UPDATE introductions SET ${assignments(change)} WHERE seq = :seq`).run({ ...change, seq });
  }

  function announce(tx: Transaction): void {
    tx.afterCommit(() => {
      ownerEvents.changed('contacts');
      events.emit('change');
    });
  }

  function finish(tx: Transaction, { seq, contactId }: IntroductionRow): void {
    tx.sql('DELETE FROM introductions WHERE seq = ?').run(seq);
    mail.recheck(tx, contactId);
    directory.touch(tx);
    announce(tx);
  }

  function advance(tx: Transaction, row: IntroductionRow, change: Change): void {
    const { hasTheirKey, answerId, ownAddress, contactId } = { ...row, ...change };
    if (hasTheirKey && answerId === null) {
      tx.sql('UPDATE connections SET ownAddress = ? WHERE contactId = ?').run(ownAddress, contactId);
      return finish(tx, row);
    }
    update(tx, row, { failures: 0, problem: null, nextAttemptAt: clock.now(), ...change });
    mail.recheck(tx, row.contactId);
    announce(tx);
  }

  /** The relay must learn of the nonce and its new expiry. */
  function renew(tx: Transaction, row: IntroductionRow, change: Change): void {
    directory.touch(tx);
    advance(tx, row, { ...change, expiresAt: clock.now() + LIMITS.introductionMs });
  }

  /** One that is under way keeps its nonce, since an answer to that may be on its way. */
  function begin(tx: Transaction, contactId: string, address: string): IntroductionRow {
    const current = introductionOf(tx, contactId);
    if (current?.address === address && isUnderWay(current)) return current;
    return tx
      .sql<IntroductionRow>(
        `REPLACE INTO introductions (contactId, address, nonce, state, hasAsked, note, hasTheirKey, failures, expiresAt)
         VALUES (?, ?, ?, 'proving', 0, '', 0, 0, 0) RETURNING *`,
      )
      .get(contactId, address, randomBytes(32).toString('base64url')) as IntroductionRow;
  }

  function stop(
    tx: Transaction,
    row: IntroductionRow,
    state: IntroductionRow['state'],
    problem: string,
  ): void {
    update(tx, row, { state, problem, keyToGive: null, nextAttemptAt: null });
    mail.recheck(tx, row.contactId);
    announce(tx);
  }

  function takeKey(tx: Transaction, { contactId }: IntroductionRow, key: string): void {
    tx.sql('UPDATE connections SET isIntroduced = 1 WHERE contactId = ?').run(contactId);
    mail.setKey(tx, contactId, key);
  }

  return {
    events,
    advance,
    finish,

    ask(tx, contact, request) {
      const row = begin(tx, contact.id, request.address);
      renew(tx, row, {
        ...request,
        state: 'asking',
        hasAsked: 1,
        requestId: randomUUID(),
        remoteTaskId: null,
      });
    },

    accept(tx, contact, address, theirNonce) {
      // A contact keeps the address that they have until the new one is proved.
      if (!connectionOf(tx, contact.id)) giveAddress(tx, core, contact.id, address, 'claimed');
      const row = begin(tx, contact.id, address);
      const ownAddress = directory.address(findAgent(tx, contact.agentId).slug);
      const hasTheirKey = theirNonce === row.theirNonce ? row.hasTheirKey : 0;
      renew(tx, row, { theirNonce, hasTheirKey, ownAddress, answerId: randomUUID() });
    },

    takeAnswer(tx, row, { nonce, key }) {
      giveAddress(tx, core, row.contactId, row.address, 'proved');
      const isNews = row.keyToGive === null || nonce !== row.theirNonce;
      const keyToGive = row.keyToGive ?? issueKey(tx, core, contactById(tx, row.contactId), null).key;
      if (key !== undefined) takeKey(tx, row, key);
      renew(tx, row, {
        state: 'proving',
        leftConnected: 0,
        theirNonce: nonce,
        keyToGive,
        hasTheirKey: key === undefined ? row.hasTheirKey : 1,
        requestId: null,
        // An answer with no key shows that they have yet to get this side's.
        answerId: isNews || key === undefined ? randomUUID() : row.answerId,
      });
    },

    takeOfferedKey(tx, row, key) {
      giveAddress(tx, core, row.contactId, row.address, 'proved');
      takeKey(tx, row, key);
      finish(tx, row);
    },

    takeEndNotice(tx, contactId, keyId) {
      const keyIds = keyIdsOf(tx, contactId);
      // A notice with an older key is about an earlier connection.
      if (keyId !== keyIds.at(-1)) return revokeKey(tx, core, keyId);
      for (const id of keyIds) revokeKey(tx, core, id);
      const connection = connectionOf(tx, contactId);
      if (!connection) return;
      tx.sql('UPDATE remotes SET key = NULL WHERE id = ?').run(connection.remoteId);
      const current = introductionOf(tx, contactId);
      // One that has yet to give them a key is a new beginning.
      if (current && isUnderWay(current) && current.keyToGive === null) return announce(tx);
      const row = begin(tx, contactId, connection.address);
      stop(tx, row, 'ended', 'They have ended the connection.');
    },

    schedule(tx, row, change) {
      update(tx, row, change);
      if (change.problem !== row.problem) announce(tx);
    },

    fail(tx, row, state, problem) {
      const connection = connectionOf(tx, row.contactId);
      // A false claim to be a contact must not leave that contact looking broken, so it is shown only for a while.
      if (!row.hasAsked && row.keyToGive === null && connection?.isProved && connection.key)
        update(tx, row, { leftConnected: 1, expiresAt: clock.now() + DAY });
      stop(tx, row, state, problem);
    },
  };
}
