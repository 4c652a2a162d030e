import { networkInterfaces } from 'node:os';
import { messageOf, IntrayError } from '../errors.ts';
import { DAY, SECOND } from '../clock.ts';

const EXPLANATIONS: [code: RegExp, explanation: string][] = [
  [/^ECONNREFUSED$/, 'The connection was refused'],
  [/^ENOTFOUND$/, 'The host name was not found'],
  [/^EAI_/, 'The host name could not be looked up'],
  [/^(?:ENETUNREACH|ENETDOWN|EHOSTUNREACH|EADDRNOTAVAIL)$/, 'There is no route to the host'],
  [/^(?:ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)$/, 'The connection timed out'],
  [/^(?:ECONNRESET|EPIPE|UND_ERR_SOCKET)$/, 'The connection closed before the answer came'],
  [/CERT|UNABLE_TO_VERIFY/, "The host's TLS certificate was not accepted"],
  [/^ERR_(?:SSL|TLS)_/, 'The host did not speak TLS'],
];
const NO_NETWORK = /^(?:EAI_AGAIN|ENETUNREACH|ENETDOWN)$/;
/** Some systems give these when offline, but all give them for a host that is gone. */
const MAYBE_NO_NETWORK = /^(?:ENOTFOUND|EAI_FAIL|EHOSTUNREACH|EADDRNOTAVAIL)$/;

/** Unwraps the TypeError that `fetch` puts around a network error. */
export function rootCause(error: unknown): unknown {
  return error instanceof TypeError && error.cause ? rootCause(error.cause) : error;
}

function codeOf(error: unknown): string {
  return String((rootCause(error) as NodeJS.ErrnoException | undefined)?.code);
}

/** Explains the error in a sentence. The system's own message is left out, since it names resolved addresses. */
export function explainFailure(error: unknown): string {
  const cause = rootCause(error);
  if (cause instanceof IntrayError) return cause.messageWithoutHint;
  const code = codeOf(cause);
  const explanation = EXPLANATIONS.find(([pattern]) => pattern.test(code))?.[1];
  if (explanation) return `${explanation} (${code}).`;
  // What `fetch` wraps is a fragment, such as "bad port".
  return cause === error ? messageOf(cause) : `The request failed: ${messageOf(cause)}.`;
}

function hasNetwork(): boolean {
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .some(({ internal, address }) => !internal && !/^(?:fe80:|169\.254\.)/i.test(address));
}

/** Whether this machine has no network. It is judged from the error and the interfaces: no other host is probed. */
export function isOffline(error: unknown): boolean {
  const code = codeOf(error);
  return NO_NETWORK.test(code) || (MAYBE_NO_NETWORK.test(code) && !hasNetwork());
}

/** Whether the request failed before there was a connection, so that the host cannot have read any of it. */
export function neverConnected(error: unknown): boolean {
  return /^(?:ECONNREFUSED|ENOTFOUND|EAI_.*|ENETUNREACH|ENETDOWN|EHOSTUNREACH|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT|ERR_PROXY)$/.test(
    codeOf(error),
  );
}

/** The wait that a `Retry-After` header asks for, in seconds or as a date: between a second and a day. */
export function retryAfterMs(header: string | null | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const wait = /^\d+(?:\.\d+)?$/.test(header) ? Number(header) * SECOND : Date.parse(header) - now;
  return Number.isNaN(wait) ? undefined : Math.round(Math.min(Math.max(wait, SECOND), DAY));
}
