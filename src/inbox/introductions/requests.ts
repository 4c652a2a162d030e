// Requests to connect: the tasks that wait for the owner to accept or decline.
import { ACCEPTED } from '../../a2a/model/introductions.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { systemMessage } from '../../a2a/model/new-task.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { IntroductionRow } from '../directory/connections.ts';
import { contactById, type ContactRow } from '../directory/contacts.ts';
import { issueKey } from '../directory/keys.ts';
import { endTask } from '../tasks/answers.ts';
import { alreadyFinished, type TaskListener } from '../tasks/changes.ts';
import { type Claim, readClaim } from '../tasks/introductions.ts';
import type { OfferKey } from '../tasks/key-offers.ts';
import { requireTask, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import { setTrustedAs } from '../tasks/strangers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { checkClaimed, contactAt, ensureContact, type Terms } from './contacts.ts';
import type { Exchange } from './exchange.ts';

export const DECLINED_TEXT = 'The owner has declined your request to connect.';

export interface Request extends Claim {
  task: TaskRow;
}

export interface Requests {
  /** Returns the contact. With `note` the request was accepted for the owner, and that says why. */
  accept(tx: Transaction, request: Request, terms: Terms, note?: string): ContactRow;
  /** For a request from an address that the owner has asked or accepted already. */
  acceptAgain(
    tx: Transaction,
    request: Request,
    row: Pick<IntroductionRow, 'contactId' | 'address'>,
    note: string,
  ): void;
  decline(tx: Transaction, task: TaskRow, note: string): TaskRow;
  /** Ends the requests that claim an address which has just been proved. */
  closeFrom(tx: Transaction, address: string, agentId: string): void;
}

export const forgetEndedRequests: TaskListener = {
  inTransaction(tx, { before, task }) {
    if (before && before.state !== task.state && isTerminal(task.state))
      tx.sql('DELETE FROM introductionRequests WHERE taskSeq = ?').run(task.seq);
  },
};

export function requireRequest(store: Reader, id: string): Request {
  const task = requireTask(store, id);
  if (isTerminal(task.state)) throw alreadyFinished(task, 'Only an open request to connect can be answered.');
  const claim = readClaim(store, task);
  if (claim) return { ...claim, task };
  throw new IntrayError('unsupported_operation', `Task ${task.id} is not a request to connect.`);
}

/** Oldest first. */
export function requestsWith(
  store: Reader,
  column: 'address' | 'nonce',
  value: string,
  agentId?: string,
): Request[] {
  return store
    .sql<Claim & { taskSeq: number }>(
      `SELECT * FROM introductionRequests WHERE ${column} = ? ORDER BY taskSeq`,
    )
    .all(value)
    .map(({ taskSeq, ...claim }) => ({ ...claim, task: taskBySeq(store, taskSeq) as TaskRow }))
    .filter(({ task }) => task.agentId === (agentId ?? task.agentId));
}

/** The contact that has the claimed address, or else the one whose key came with the request. */
export function knownAsker(
  store: Reader,
  address: string | null,
  sender: Pick<TaskRow, 'agentId' | 'contactId'>,
): ContactRow | undefined {
  const contact = contactById(store, sender.contactId);
  const atAddress = address === null ? undefined : contactAt(store, address, sender.agentId);
  return atAddress ?? (contact.kind === 'caller' ? contact : undefined);
}

export function createRequests(core: TaskCore, exchange: Exchange, offerKey: OfferKey): Requests {
  const { changes } = core;

  /** The task stays where it is, so that a stranger's note reaches no local agent. */
  function complete(tx: Transaction, task: TaskRow, note: string): TaskRow {
    const status = systemMessage(task, 'completed', 'The owner has accepted your request to connect.');
    return changes.change(tx, task, {
      to: { state: 'completed', status: { ...status, parts: [...status.parts, { data: ACCEPTED }] } },
      entry: { side: 'note', note },
      flags: { unread: 0 },
    });
  }

  return {
    accept(tx, { task, address, handle, nonce }, terms, note = 'You accepted this request to connect.') {
      checkClaimed(core, address);
      const known = knownAsker(tx, address, task);
      const contact = ensureContact(tx, core, { agentId: task.agentId, handle, address, known }, terms);
      const completed = complete(tx, task, note);
      if (address !== null) exchange.accept(tx, contact, address, nonce);
      else {
        setTrustedAs(tx, completed, contact.id);
        offerKey(tx, completed, issueKey(tx, core, contact, null));
      }
      return contact;
    },

    acceptAgain(tx, { task, nonce }, { contactId, address }, note) {
      complete(tx, task, note);
      exchange.accept(tx, contactById(tx, contactId), address, nonce);
    },

    decline(tx, task, note) {
      const declined = endTask(tx, changes, task, 'rejected', DECLINED_TEXT, note);
      return changes.change(tx, declined, { flags: { unread: 0 } });
    },

    closeFrom(tx, address, agentId) {
      for (const { task } of requestsWith(tx, 'address', address, agentId))
        endTask(tx, changes, task, 'rejected', 'This address has been connected by another request.');
    },
  };
}
