// The laptop's side of the handshake: proves the handle, and finds out whether this inbox is behind.
import { z } from 'zod';
import { IntrayError } from '../../shared/errors.ts';
import { RESUME_HINT } from '../../shared/owner-text.ts';
import type { Behind } from '../../contract/relay.ts';
import type { Inbox } from '../../inbox/inbox.ts';
import { sealingKeyPair } from '../../tunnel/keys.ts';
import {
  covers,
  EARLIER_TOKENS,
  type RelayToken,
  helloAnswer,
  type HelloAnswer,
  signHello,
  type Token,
  type Welcome,
} from '../../tunnel/protocol.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { rpcCall } from '../../tunnel/transport/rpc.ts';

/** The relay nearly always holds one of the latest, which saves a second hello. */
const TOKENS_OFFERED = 4;

export interface DialOptions {
  invite?: string;
  /** The owner has said that this inbox is to have the address, even if it is behind. */
  takeOver?: boolean;
}

function explain({ since, received }: Behind): string {
  const when = new Date(since ?? 0).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
  const mail = received === 1 ? '1 message has' : `${received} messages have`;
  const cause =
    since === null || received === null
      ? 'This inbox is behind: it was restored or copied, and its address has been in use since.'
      : `This inbox is behind: another copy of it, such as a restored backup, took its address on ${when}, and ${mail} gone there since.`;
  return `${cause} It takes no mail until you resume it.`;
}

export class BehindError extends IntrayError {
  readonly behind: Behind;

  constructor(behind: Behind) {
    super('conflict', explain(behind), { hint: RESUME_HINT });
    this.behind = behind;
  }
}

/** What happened after the last token that this inbox shares with the relay. Unknown if it left off partway through one. */
function missed(held: RelayToken[], written: Token[]): Behind {
  const byId = new Map(written.map((token) => [token.id, token]));
  const shared = held.findLastIndex(({ id }) => byId.has(id));
  const [last, later] = [held[shared], held.slice(shared + 1)];
  const own = last && byId.get(last.id);
  // An inbox that last connected as 0.1.0 shares none, and has missed them all.
  const isKnown = own ? covers(own, last) : later.length > 0 && later.length <= EARLIER_TOKENS;
  if (!isKnown) return { since: null, received: null };
  return { since: later[0]?.since ?? null, received: later.reduce((sum, token) => sum + token.received, 0) };
}

/** The highest serial that the relay can have from this inbox: one more than it confirmed, if a batch was on its way. */
function highestSerial({ store, membership }: Inbox): number {
  const serial = membership.get()?.serial ?? null;
  return serial === null ? 1 : serial + Number(store.sql('SELECT 1 FROM relayJobs').get() !== undefined);
}

/** Joins the relay if this inbox had not. Returns the welcome, and the position that the relay now holds. */
export async function greet(
  inbox: Inbox,
  multiplexer: Multiplexer,
  url: string,
  { invite, takeOver }: DialOptions,
): Promise<{ welcome: Welcome; position: number }> {
  const { identity, settings, store, membership } = inbox;
  const { tokens } = membership;
  const challenge = await rpcCall(multiplexer, { op: 'challenge' }, z.string());
  const { handle } = settings.get();

  async function sayHello(wrote: Token[], overrule = false): Promise<HelloAnswer & { position: number }> {
    const token = tokens.current;
    const hello = signHello(identity.signing, challenge, {
      host: new URL(url).hostname,
      handle,
      token,
      wrote,
      overrule,
      epoch: identity.epoch,
      serial: highestSerial(inbox),
      sealingKey: sealingKeyPair(identity.secret).publicKey,
      invite,
    });
    const answer = await rpcCall(multiplexer, hello, helloAnswer);
    const row = membership.get();
    if (row?.url !== url || row.baseUrl !== answer.baseUrl)
      await store.write((tx) => {
        membership.join(tx, url, answer.baseUrl);
        settings.set(tx, { handle, handleChosen: true });
      });
    return { ...answer, position: token.position };
  }

  if (!tokens.isSaved) await store.write((tx) => tokens.save(tx));
  let answer = await sayHello(tokens.written(TOKENS_OFFERED));
  if ('held' in answer) {
    const latest = answer.held.at(-1);
    const own = latest && tokens.written().find((token) => covers(token, latest));
    if (own) answer = await sayHello([own]);
  }
  // This is stored before any takeover, since the relay may act on that and its answer be lost.
  if ('held' in answer) await store.write((tx) => membership.update(tx, { mustRecover: 1 }));
  if ('held' in answer && takeOver) {
    tokens.renew();
    await store.write((tx) => tokens.save(tx));
    answer = await sayHello([], true);
  }
  if ('held' in answer) throw new BehindError(missed(answer.held, tokens.written()));
  return { welcome: answer, position: answer.position };
}
