// Says how far a contact is connected.
import type { Contact } from '../contract/contacts.ts';
import type { Candidate } from '../contract/introductions.ts';
import { oneLine } from './terminal.ts';

const STATES = { asking: 'asked', declined: 'declined', failed: 'failed', ended: 'ended' };

/** For a column. */
export function connectionLabel({ connection }: Contact): string | null {
  if (!connection) return null;
  const { state, isProved, canWrite, canReceive } = connection;
  if (state === 'proving') return isProved ? 'connecting' : 'not proved';
  if (state !== 'connected') return STATES[state];
  return canWrite ? (canReceive ? 'both ways' : 'you write') : 'no key';
}

export function lookAlikeText(lookAlikes: Candidate['lookAlikes']): string {
  const others = lookAlikes.map(({ name, address }) => (address ? `${name} (${address})` : name));
  return oneLine(`Take care: this name looks like that of another contact, ${others.join(', ')}.`);
}

export function requestText(taskId: string, { address, name, contactId, lookAlikes }: Candidate): string {
  const again = contactId === null ? '' : ` Accepting connects your contact ${name} again.`;
  return [
    address === null
      ? 'They give no address, so nothing proves who they are, and only they will be able to write.'
      : oneLine(
          `They claim to be ${address}, which is not proved until you accept and the inbox there confirms it.${again}`,
        ),
    ...(lookAlikes.length > 0 ? [lookAlikeText(lookAlikes)] : []),
    `To accept: intray contacts accept ${taskId}`,
    `To decline: intray contacts decline ${taskId}${address === null ? '' : ' [--block]'}`,
  ].join('\n');
}

export function connectionText({ id, name: given, connection }: Contact): string {
  const name = oneLine(given);
  if (!connection)
    return `${name} can now write to you. They have no public address, so you can only answer.`;
  const { address, state, isProved, canWrite, canReceive } = connection;
  const problem = connection.problem === null ? '' : `\n${oneLine(connection.problem)}`;
  const waits = `What you send to ${name} meanwhile waits in the outbox.`;
  switch (state) {
    case 'asking':
      return `Asking ${name} at ${address} to connect. ${waits}${problem}`;
    case 'proving':
      return isProved
        ? `Accepted. You and ${name} are connected once their inbox answers. ${waits}${problem}`
        : `Accepted, but ${address} is not proved to be theirs until the inbox there confirms it. ${waits}${problem}`;
    case 'declined':
    case 'failed':
    case 'ended':
      return `${canWrite ? `You can write to ${name}, but the introduction did not finish.` : `You are not connected with ${name}.`}${problem}\nTo ask again: intray contacts add ${id} (or a new invitation from them)`;
    case 'connected':
      if (!canWrite)
        return `${name} is at ${address}, where you have no key that works. To ask for one: intray contacts add ${id}`;
      return canReceive
        ? `You and ${name} (${address}) can write to each other.${problem}`
        : `You can write to ${name} (${address}). They can answer, but not write to you first.${problem}`;
  }
}
