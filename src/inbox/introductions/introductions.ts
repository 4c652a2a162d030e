// Wires introductions together, and has the procedures that answer a request or change a connection.
import { once } from 'node:events';
import type { Contact } from '../../contract/contacts.ts';
import type { introductionProcedures } from '../../contract/introductions.ts';
import { IntrayError } from '../../shared/errors.ts';
import { createGuardedClient } from '../../shared/http/guarded-client.ts';
import type { Lookup } from '../../shared/http/lookup.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { OnAgentDeleted } from '../agent-deletion/handlers.ts';
import { contactMapper } from '../contacts/views.ts';
import type { Handlers } from '../core/handlers.ts';
import { connectionAt, connectionOf, introductionOf, isUnderWay } from '../directory/connections.ts';
import {
  contactById,
  type ContactRow,
  findContact,
  listContacts,
  saveContact,
} from '../directory/contacts.ts';
import { keyIdsOf, revokeKey } from '../directory/keys.ts';
import type { ConnectedMail } from '../outbox/connected-mail.ts';
import { resolveTarget } from '../outbox/recipients.ts';
import type { TaskListener } from '../tasks/changes.ts';
import type { Intake } from '../tasks/intake.ts';
import type { OfferKey } from '../tasks/key-offers.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import { requireSeen } from '../tasks/seen.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { addHandlers } from './adding.ts';
import { giveAddress, describeCandidate, ensureContact, isBlocked } from './contacts.ts';
import { inboxCaller } from './calls.ts';
import { createEnding } from './ending.ts';
import { createExchange } from './exchange.ts';
import { invitationHandlers } from './invitations.ts';
import { withIntroductions } from './receive.ts';
import {
  createRequests,
  forgetEndedRequests,
  knownAsker,
  type Request,
  requestsWith,
  requireRequest,
} from './requests.ts';
import { startSender } from './sender.ts';

interface Parts {
  lookup: Lookup;
  mail: ConnectedMail;
  offerKey: OfferKey;
  isPublished: () => boolean;
}

export interface Introductions {
  handlers: Handlers<keyof typeof introductionProcedures>;
  taskListener: TaskListener;
  aroundIntake: (intake: Intake) => Intake;
  onAgentDeleted: OnAgentDeleted;
}

export function createIntroductions(
  core: TaskCore,
  { lookup, mail, offerKey, isPublished }: Parts,
): Introductions {
  const { store, clock, lifecycle, settings } = core;
  const client = createGuardedClient(lookup);
  lifecycle.onStop(client.close);
  const exchange = createExchange(core, mail);
  const requests = createRequests(core, exchange, offerKey);
  const callInbox = inboxCaller(core, client);
  const endConnection = createEnding(core, callInbox, mail);
  startSender(core, callInbox, exchange, isPublished);

  const show = (id: string): Contact => contactMapper(core)(contactById(store, id));

  function requireCaller(idOrName: string): ContactRow {
    const contact = findContact(store, idOrName);
    if (contact.isRemoved) throw new IntrayError('not_found', `${contact.name} has been removed.`);
    if (contact.kind === 'caller') return contact;
    throw new IntrayError('invalid_params', `${contact.name} is not a contact that you added.`);
  }

  function requireUndecided(id: string, seen: Parameters<typeof requireSeen>[2]): Request {
    const request = requireRequest(store, id);
    requireSeen(store, request.task, seen);
    if (isBeingAnswered(store, request.task))
      throw new IntrayError('conflict', 'Your answer to this request is being sent. Undo it first.');
    return request;
  }

  function block(tx: Transaction, { task, address, handle }: Request): void {
    if (address === null)
      throw new IntrayError(
        'invalid_params',
        'This request gives no address, so there is nothing to block. Decline it.',
      );
    const known = knownAsker(tx, address, task);
    if (isBlocked(known)) return;
    if (known && !known.isRemoved)
      throw new IntrayError(
        'conflict',
        `This request claims to be from your contact ${known.name}, which nothing proves. Decline it, or block the contact itself.`,
      );
    const contact = ensureContact(
      tx,
      core,
      { agentId: task.agentId, handle, address, known },
      { screened: false },
    );
    saveContact(tx, { ...contact, address, trust: 'blocked' });
  }

  /** Whether the next step is another person's, or there is none. */
  function isAtRest(contactId: string): boolean {
    const row = introductionOf(store, contactId);
    if (!row || !isUnderWay(row) || row.problem !== null || settings.get().webhooksPaused) return true;
    return (
      row.state === 'asking' && row.requestId === null && row.theirNonce === null && row.invitation === null
    );
  }

  return {
    taskListener: forgetEndedRequests,
    aroundIntake: (intake) => withIntroductions(core, exchange, requests, intake),
    onAgentDeleted(tx, agentId) {
      tx.sql('DELETE FROM invitations WHERE agentId = ?').run(agentId);
      for (const { id } of listContacts(tx).filter((contact) => contact.agentId === agentId)) {
        const connection = connectionOf(tx, id);
        endConnection(tx, id);
        if (connection) mail.abandon(tx, connection.remoteId);
      }
    },
    handlers: {
      ...invitationHandlers(core),
      ...addHandlers(core, { callInbox, exchange, requests, mail }),

      async 'contacts.wait'({ id, ms }, { signal }) {
        const contact = requireCaller(id);
        const timeUp = new AbortController();
        const cancelTimer = clock.after(ms, () => timeUp.abort());
        const over = AbortSignal.any([timeUp.signal, ...(signal ? [signal] : [])]);
        while (!over.aborted && !isAtRest(contact.id))
          await once(exchange.events, 'change', { signal: over }).catch(() => {});
        cancelTimer();
        return show(contact.id);
      },

      'contacts.request'({ id }) {
        const { task, address, handle } = requireRequest(store, id);
        return describeCandidate(store, handle, address, knownAsker(store, address, task));
      },

      'contacts.accept': ({ id, seen, ...terms }) =>
        store.write((tx) => show(requests.accept(tx, requireUndecided(id, seen), terms).id)),

      'contacts.decline': ({ id, seen, block: mustBlock }) =>
        store.write((tx) => {
          const request = requireUndecided(id, seen);
          if (mustBlock) block(tx, request);
          const all = mustBlock
            ? requestsWith(tx, 'address', request.address ?? '', request.task.agentId)
            : [request];
          for (const { task } of all)
            requests.decline(
              tx,
              task,
              mustBlock ? 'You blocked this address.' : 'You declined this request.',
            );
          return null;
        }),

      'contacts.join': ({ id, ...pasted }) =>
        store.write((tx) => {
          const contact = requireCaller(id);
          const { address, key } = resolveTarget(core, pasted);
          const holderId = connectionAt(tx, address, contact.agentId)?.contactId ?? contact.id;
          if (holderId !== contact.id)
            throw new IntrayError(
              'conflict',
              `That address is ${contactById(tx, holderId).name}'s. Remove that contact first.`,
              { field: 'address' },
            );
          const introduction = introductionOf(tx, contact.id);
          if (introduction && introduction.address !== address) {
            if (connectionOf(tx, contact.id)?.address === address) exchange.finish(tx, introduction);
            else endConnection(tx, contact.id);
          }
          giveAddress(tx, core, contact.id, address, 'entered');
          if (key !== undefined) mail.setKey(tx, contact.id, key);
          return show(contact.id);
        }),

      'contacts.remove': ({ id }) =>
        store.write((tx) => {
          const contact = requireCaller(id);
          for (const keyId of keyIdsOf(tx, contact.id)) revokeKey(tx, core, keyId);
          endConnection(tx, contact.id);
          tx.sql('UPDATE contacts SET isRemoved = 1 WHERE id = ?').run(contact.id);
          return null;
        }),
    },
  };
}
