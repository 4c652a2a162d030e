// Calls the owner API over a connection that may drop at any moment.
import type { ProcedureName } from '../../contract/api.ts';
import type { BridgeResult } from '../../contract/desktop.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import { type ErrorJson, IntrayError } from '../../shared/errors.ts';
import { Atom } from '../core/atom.ts';
import { type Connection, retryDelay } from './connection.ts';
import { credentialHeaders } from './credential.ts';

/** It doubles with each attempt, so that a slow connection gets there in the end. */
export const FIRST_TIMEOUT_MS = 8 * SECOND;
/** After this long, the owner no longer expects what they did to take effect. */
export const REPEAT_FOR_MS = 10 * MINUTE;

export const OUT_OF_REACH: ErrorJson = {
  code: 'unavailable',
  message: 'Your inbox is out of reach, so nothing was done. Try again once it is back.',
};
export const UNKNOWN_OUTCOME: ErrorJson = {
  code: 'outcome_unknown',
  message:
    'The connection was lost during your last action. See whether it took effect before you do it again.',
};

/** Null means that the service's answer did not come: a proxy or a network gave its own. */
export function resultOf(status: number, body: string): BridgeResult | null {
  if (status === 200) return body.startsWith('<') ? null : { json: body };
  if (body.startsWith('{"code":')) return { error: JSON.parse(body) as ErrorJson };
  if (status === 0 || status === 408 || status >= 500) return null;
  return { error: { code: 'invalid_request', message: `Your proxy refused this, with status ${status}.` } };
}

export function jsonOf(result: BridgeResult): string {
  if ('error' in result) throw IntrayError.fromJSON(result.error);
  return result.json;
}

export async function post(
  path: string,
  body: string,
  timeoutMs: number,
  headers = {},
): Promise<BridgeResult | null> {
  try {
    const response = await fetch(path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...credentialHeaders(), ...headers },
      body,
      signal: AbortSignal.timeout(timeoutMs),
    });
    return resultOf(response.status, await response.text());
  } catch {
    return null;
  }
}

export class Calls {
  /** How many changes have been sent and not yet answered. */
  readonly unanswered = new Atom(0);
  readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Makes attempts, each once the inbox is in reach, until one has a result. */
  async persist<Result>(attempt: (failures: number) => Promise<Result | null>): Promise<Result> {
    for (let failures = 0; ; failures++) {
      if (failures > 0 || this.connection.state.get() !== 'connecting') await this.connection.whenConnected();
      const result = await attempt(failures);
      if (result !== null) return result;
      this.connection.doubt();
      await new Promise((resolve) => setTimeout(resolve, retryDelay(failures)));
    }
  }

  /** For a call that may run any number of times, however late. Each attempt asks for the input anew. */
  repeatable(name: ProcedureName, input: () => string): Promise<BridgeResult> {
    return this.persist((failures) => this.#post(name, input(), failures));
  }

  /** For any other call. The service runs it once for each `key`, and gives a repeat the first result. */
  async change(name: ProcedureName, input: string, key: string = crypto.randomUUID()): Promise<BridgeResult> {
    if (this.connection.state.get() === 'out-of-reach') {
      this.connection.open();
      return { error: OUT_OF_REACH };
    }
    const until = Date.now() + REPEAT_FOR_MS;
    this.unanswered.set(this.unanswered.get() + 1);
    const result = await this.persist(async (failures) =>
      Date.now() > until
        ? { error: UNKNOWN_OUTCOME }
        : this.#post(name, input, failures, { 'idempotency-key': key }),
    );
    this.unanswered.set(this.unanswered.get() - 1);
    return result;
  }

  async #post(
    name: ProcedureName,
    input: string,
    failures: number,
    headers = {},
  ): Promise<BridgeResult | null> {
    const result = await post(`/rpc/${name}`, input, FIRST_TIMEOUT_MS * 2 ** Math.min(failures, 5), headers);
    // The stream knows whether this browser is still paired.
    if (result && 'error' in result && result.error.code === 'unauthenticated') this.connection.open();
    return result;
  }
}
