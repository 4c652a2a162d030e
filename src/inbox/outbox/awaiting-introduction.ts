// Holds back a new task until an introduction has brought a key.
import { Failure } from '../../a2a/client/failure.ts';
import type { Reader } from '../../sqlite/store.ts';
import { connectionThrough, introductionOf, isUnderWay } from '../directory/connections.ts';
import { contactById } from '../directory/contacts.ts';
import type { Sent } from './rows.ts';

/** The task waits for an introduction that is under way. */
export class Waiting extends Failure {
  constructor(message: string) {
    super('transient', message);
  }
}

/** Why a new task cannot go before an introduction has brought a key. */
export function heldByIntroduction(store: Reader, { row, remote }: Sent): Failure | undefined {
  if (row.remoteTaskId !== null || row.cancelWanted || (row.key ?? remote.key) !== null) return undefined;
  const connection = connectionThrough(store, remote.id);
  const introduction = connection && introductionOf(store, connection.contactId);
  if (!introduction) return undefined;
  const { name } = contactById(store, introduction.contactId);
  if (!isUnderWay(introduction))
    return new Failure('refused', `You are not connected with ${name}. ${introduction.problem}`);
  return new Waiting(
    introduction.state === 'asking'
      ? `It will be sent once ${name} has accepted your request to connect.`
      : `It will be sent once you are connected with ${name}.`,
  );
}
