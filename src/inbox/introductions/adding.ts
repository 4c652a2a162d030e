// Adds a contact from what the owner pasted: an address, an invitation or a plain key block.
import type { Target } from '../../a2a/client/address.ts';
import { discover } from '../../a2a/client/discovery.ts';
import { Failure } from '../../a2a/client/failure.ts';
import { introductionAnswer } from '../../a2a/model/introductions.ts';
import type { ParsedInput } from '../../contract/api.ts';
import { CODE_CHARACTERS, splitContactLink } from '../../shared/contact-link.ts';
import { IntrayError } from '../../shared/errors.ts';
import { unwrapped } from '../../shared/pasted-text.ts';
import { isRelayLink } from '../../shared/relay-link.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { contactMapper } from '../contacts/views.ts';
import type { Handlers } from '../core/handlers.ts';
import { type AgentRecord, findAgent } from '../directory/agents.ts';
import {
  connectionAt,
  connectionOf,
  connectionsAt,
  introductionOf,
  isUnderWay,
} from '../directory/connections.ts';
import { contactById, type ContactRow } from '../directory/contacts.ts';
import type { ConnectedMail } from '../outbox/connected-mail.ts';
import { namedContact, resolveTarget } from '../outbox/recipients.ts';
import { toIntrayError } from '../outbox/remotes.ts';
import { unconnectedRemote } from '../outbox/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { type CallInbox, ownNameOf } from './calls.ts';
import { giveAddress, contactAt, describeCandidate, ensureContact, type Source } from './contacts.ts';
import type { Exchange } from './exchange.ts';
import { handleIn } from './names.ts';
import { type Requests, requestsWith } from './requests.ts';

interface Pasted extends Target {
  agent: AgentRecord;
  invitation: string | null;
  /** A contact that is named may have chosen their own address, so the guard stays. */
  source: Source;
  named: ContactRow | undefined;
}

/** What the other inbox said before anything was stored. */
interface Found {
  address: string;
  /** Undefined if their card could not be read just now. */
  takes?: 'requests' | 'invitations' | 'nothing';
  /** The key that the owner has there, if they refuse it. */
  refusedKey?: string;
}

const invalid = (message: string, hint?: string): IntrayError =>
  new IntrayError('invalid_params', message, { field: 'address', hint });

export function addHandlers(
  core: TaskCore,
  {
    callInbox,
    exchange,
    requests,
    mail,
  }: { callInbox: CallInbox; exchange: Exchange; requests: Requests; mail: ConnectedMail },
): Handlers<`contacts.${'preview' | 'add'}`> {
  const { store, directory } = core;

  function connectedAgentId(address: string): string | undefined {
    const [only, other] = connectionsAt(store, address);
    return other ? undefined : only?.agentId;
  }

  function keyAt(address: string, agentId: string): string | null {
    const connection = connectionAt(store, address, agentId);
    return (connection?.isProved ? connection : unconnectedRemote(store, address))?.key ?? null;
  }

  const knownAs = ({ named, agent }: Pasted, address: string): ContactRow | undefined =>
    named?.agentId === agent.id ? named : contactAt(store, address, agent.id);

  function read({ address: text, key, agent: slug }: ParsedInput<'contacts.preview'>): Pasted {
    const joined = unwrapped(text);
    if (isRelayLink(joined))
      throw invalid('That is an invitation to a relay, not from a person.', '`intray connect` takes it.');
    const link = splitContactLink(joined);
    if (link && link.code.length < CODE_CHARACTERS)
      throw invalid('That invitation is cut short. Copy the whole link.');
    const named = namedContact(store, text, slug, { kind: 'owner' });
    const connection = named && connectionOf(store, named.id);
    if (named && connection && !connection.holdsAddress)
      throw invalid(
        `Nothing proves that ${connection.address} is ${named.name}'s. Have them ask again, or send them an invitation.`,
      );
    const known = connection?.address ?? named?.address;
    if (named && !known)
      throw invalid(`Intray has no address for ${named.name}. Give their address or an invitation.`);
    if (!named && /^[a-z\d-]+$/i.test(text) && text !== 'localhost')
      throw invalid(
        `There is no contact called "${text}". Give their address or invitation${directory.hasRelay() ? `, or @${text} if they are on your relay` : ''}.`,
      );
    const target = resolveTarget(core, { address: link?.address ?? known ?? text, key });
    const agent = findAgent(store, slug ?? named?.agentId ?? connectedAgentId(target.address));
    const source = connection?.isProved === 0 ? 'claimed' : named ? 'known' : 'entered';
    return { ...target, agent, invitation: link?.code ?? null, source, named };
  }

  async function look(
    { address: typed, given, invitation, source, agent }: Pasted,
    signal: AbortSignal,
  ): Promise<Found> {
    const to = { address: typed, key: null, signal, isEntered: source === 'entered' };
    const card = await callInbox(to, (_, target) => discover(target, given)).catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      // A private agent shows no card, and one that is out of reach is asked once it is back.
      if (error.kind === 'transient' || invitation !== null || keyAt(typed, agent.id)) return undefined;
      if (requestsWith(store, 'address', typed).length > 0) return undefined;
      throw toIntrayError(error);
    });
    const address = card ? ownNameOf(card, typed) : typed;
    const key = keyAt(address, agent.id);
    const failure =
      key === null
        ? undefined
        : await callInbox({ ...to, address, key }, (inbox) => inbox.extendedCard()).then(
            () => undefined,
            (error: unknown) => (error instanceof Failure ? error : undefined),
          );
    // A private agent would have shown its card to the key, so nobody is there any more.
    if (failure?.kind === 'no-agent' && !card && invitation === null) throw toIntrayError(failure);
    return {
      address,
      takes: card && (card.introductions ?? 'nothing'),
      refusedKey: failure?.kind === 'key' ? (key ?? undefined) : undefined,
    };
  }

  function requireAskable({ address, takes }: Found, { invitation }: Pasted, hasKey: boolean): void {
    if (takes === 'nothing' || !introductionAnswer.shape.from.safeParse(address).success)
      throw invalid(
        `The agent at ${address} does not take introductions. With a key from its owner, you can add it and write to it.`,
      );
    if (takes === 'invitations' && invitation === null && !hasKey)
      throw invalid(
        `${handleIn(address)} takes no requests to connect. Ask them for an invitation, or send them one of yours.`,
      );
  }

  function add(
    tx: Transaction,
    pasted: Pasted,
    found: Found,
    input: ParsedInput<'contacts.add'>,
  ): ContactRow {
    const { agent, invitation } = pasted;
    const { address } = found;
    if (address === directory.address(agent.slug) || address === directory.localAddress(agent.slug))
      throw invalid(
        invitation === null
          ? 'That is your own address.'
          : 'That is your own invitation. Send it to whom you want to connect with.',
      );
    const known = knownAs(pasted, address);
    const waiting =
      invitation === null &&
      pasted.key === undefined &&
      requestsWith(tx, 'address', address, agent.id).at(-1);
    const contact = ensureContact(
      tx,
      core,
      { agentId: agent.id, handle: handleIn(address), address, known },
      input,
    );
    giveAddress(tx, core, contact.id, address, pasted.source);
    const earlier = introductionOf(tx, contact.id);
    if (pasted.key !== undefined) {
      mail.setKey(tx, contact.id, pasted.key);
      if (earlier && !isUnderWay(earlier)) exchange.finish(tx, earlier);
      return contact;
    }
    tx.sql('UPDATE remotes SET key = NULL WHERE address = ? AND key = ?').run(
      address,
      found.refusedKey ?? null,
    );
    if (waiting) {
      requests.acceptAgain(
        tx,
        waiting,
        { contactId: contact.id, address },
        'You added this address, which accepted its request.',
      );
      return contact;
    }
    const ownAddress = directory.publicAddress(agent.slug);
    const connection = connectionOf(tx, contact.id);
    const hasKey = !!connection?.key;
    const isBothWays =
      connection?.ownAddress === ownAddress && contactMapper(core)(contact).connection?.canReceive;
    if (hasKey && (!earlier || earlier.leftConnected) && (ownAddress === null || isBothWays)) return contact;
    if (earlier && isUnderWay(earlier) && invitation !== null && earlier.invitation === invitation)
      return contact;
    requireAskable(found, pasted, hasKey);
    exchange.ask(tx, contact, { address, ownAddress, note: input.note, invitation });
    return contact;
  }

  return {
    'contacts.preview'(input) {
      const pasted = read(input);
      const { address, agent, key, invitation } = pasted;
      return {
        ...describeCandidate(store, handleIn(address), address, knownAs(pasted, address)),
        kind: key === undefined ? (invitation === null ? 'address' : 'invitation') : 'key',
        isOneWay: key !== undefined || directory.publicAddress(agent.slug) === null,
      };
    },

    async 'contacts.add'(input, { signal = new AbortController().signal }) {
      const pasted = read(input);
      const found = pasted.key === undefined ? await look(pasted, signal) : { address: pasted.address };
      signal.throwIfAborted();
      const { id } = await store.write((tx) => add(tx, pasted, found, input));
      return contactMapper(core)(contactById(store, id));
    },
  };
}
