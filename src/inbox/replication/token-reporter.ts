// Tells the relay how far this inbox has come, over one connection.
import { SECOND } from '../../shared/clock.ts';
import { noAnswer } from '../../tunnel/protocol.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { rpcCall } from '../../tunnel/transport/rpc.ts';
import type { Core } from '../core/core.ts';
import type { Tokens } from './tokens.ts';

/** Each report is a write at the relay, so during a burst most commits share one. */
const REPORTS_A_SECOND = 10;

export class TokenReporter {
  readonly #core: Core;
  readonly #tokens: Tokens;
  readonly #multiplexer: Multiplexer;
  readonly #stopListening: () => void;
  #confirmed: number;
  #sending: Promise<void> | undefined;
  #second = { beganAt: 0, reports: 0 };
  #cancelTimer: (() => void) | undefined;

  /** `confirmed` is the position that the hello gave. */
  constructor(core: Core, tokens: Tokens, multiplexer: Multiplexer, confirmed: number) {
    this.#core = core;
    this.#tokens = tokens;
    this.#multiplexer = multiplexer;
    this.#confirmed = confirmed;
    // This runs before the commit's callers are answered, so the report is ahead of their answers in the tunnel.
    this.#stopListening = core.store.onCommit(() => this.#report());
  }

  /** Resolves once the relay has stored the present position, or a later one. */
  async confirm(): Promise<void> {
    const { position } = this.#tokens.current;
    while (this.#confirmed < position) await (this.#sending ??= this.#send());
  }

  close(): void {
    this.#stopListening();
    this.#cancelTimer?.();
  }

  #report(): void {
    if (this.#sending || this.#cancelTimer || this.#multiplexer.closed) return;
    if (this.#tokens.current.position <= this.#confirmed) return;
    const now = this.#core.clock.running();
    if (now - this.#second.beganAt >= SECOND) this.#second = { beganAt: now, reports: 0 };
    if (this.#second.reports++ >= REPORTS_A_SECOND) return this.#reportLater();
    this.confirm().catch(() => this.#reportLater());
  }

  #reportLater(): void {
    if (this.#multiplexer.closed) return;
    this.#cancelTimer ??= this.#core.clock.after(SECOND / 4, () => {
      this.#cancelTimer = undefined;
      this.#report();
    });
  }

  async #send(): Promise<void> {
    const { position, received } = this.#tokens.current;
    try {
      await rpcCall(this.#multiplexer, { op: 'token', position, received }, noAnswer);
      this.#confirmed = position;
    } finally {
      this.#sending = undefined;
    }
    this.#report();
  }
}
