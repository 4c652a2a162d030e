import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import {
  AuthorizationError,
  connect,
  credsAuthenticator,
  type NatsConnection,
  type NodeConnectionOptions,
  TimeoutError,
} from '@nats-io/transport-node';
import { formatBytes, KB } from '../../../shared/limits.ts';
import type { Log } from '../../../shared/log.ts';
import { messageOf, IntrayError } from '../../../shared/errors.ts';
import { SECOND } from '../../../shared/clock.ts';
import type { NatsOptions } from './options.ts';
import { bareHost } from '../../../shared/url-host.ts';

export const REQUEST_MS = 4 * SECOND;
/** Room for a batch of frames, or for a part of a value as the server gives it back, in base64. */
const LEAST_PAYLOAD = 512 * KB;

function readOption(flag: string, path: string | undefined): string | undefined {
  try {
    return path && readFileSync(path, 'utf8');
  } catch (error) {
    throw new IntrayError('invalid_params', `The file given as ${flag} cannot be read: ${messageOf(error)}.`);
  }
}

/** The NATS client ignores credentials in a URL, so they are passed as options. */
function signIn(urls: URL[], credsFile: string | undefined): NodeConnectionOptions {
  const creds = readOption('--nats-creds', credsFile);
  if (creds !== undefined) {
    if (!/BEGIN NATS USER JWT[^]+BEGIN USER NKEY SEED/.test(creds))
      throw new IntrayError(
        'invalid_params',
        `${credsFile} is not a .creds file, with a user's JWT and seed.`,
      );
    // The client's parser takes no Windows line ends, and needs one after the last line.
    return { authenticator: credsAuthenticator(Buffer.from(`${creds.replaceAll('\r', '')}\n`)) };
  }
  const named = urls.find(({ username }) => username !== '');
  if (!named) return {};
  const user = decodeURIComponent(named.username);
  return named.password === '' ? { token: user } : { user, pass: decodeURIComponent(named.password) };
}

/** Left out, the client still uses TLS where a server offers it, but does not insist. */
function tlsOf(urls: URL[], options: NatsOptions): NodeConnectionOptions['tls'] {
  const ca = readOption('--nats-ca', options.ca);
  const cert = readOption('--nats-cert', options.cert);
  const key = readOption('--nats-key', options.key);
  if (ca === undefined && cert === undefined && urls.every(({ protocol }) => protocol !== 'tls:'))
    return undefined;
  const ips = urls.map(bareHost).filter((host) => isIP(host));
  // For a server dialled by IP address the client names no host, and Node then checks for "localhost".
  function checkIdentity(host: string, peer: PeerCertificate): Error | undefined {
    const hosts = host === 'localhost' && ips.length > 0 ? ips : [host];
    const faults = hosts.map((each) => checkServerIdentity(each, peer));
    return faults.includes(undefined) ? undefined : faults[0];
  }
  // The client passes `checkServerIdentity` on to Node, though its type does not list it.
  const tls = { ca, cert, key, checkServerIdentity: checkIdentity };
  return tls;
}

function causeOf(error: unknown): string {
  if (error instanceof AuthorizationError)
    return 'it refused the credentials. Put USER:PASSWORD@ or TOKEN@ before the host, or give --nats-creds';
  // A server that turns a client's certificate down, or misses one, just hangs up, and the client waits.
  if (error instanceof TimeoutError)
    return 'it did not answer in time. If it wants a client certificate, check --nats-cert and --nats-key';
  const message = messageOf(error).trim();
  return /unable to (?:verify|get)|self.signed/.test(message)
    ? `${message}. Name the authority that signed its certificate with --nats-ca`
    : message;
}

/** One connection, which dials again for ever once it has been up. */
export class Connection {
  readonly client: NatsConnection;
  /** While it is down the client would take messages, and drop them at its next dial. */
  isUp = true;
  /** `lost` means that the connection dropped; `changed`, that it is back or that the set of servers changed. */
  onEvent: ((event: 'lost' | 'changed') => void) | undefined;

  private constructor(client: NatsConnection, log: Log) {
    this.client = client;
    void this.#watch(log);
  }

  static async open(options: NatsOptions, log: Log): Promise<Connection> {
    const urls = options.urls.map((url) => new URL(url));
    const servers = urls.map(({ host }) => host);
    const client = await connect({
      servers,
      name: 'intray-relay',
      ...signIn(urls, options.creds),
      tls: tlsOf(urls, options),
      timeout: REQUEST_MS,
      pingInterval: REQUEST_MS,
      maxReconnectAttempts: -1,
      reconnectTimeWait: SECOND / 2,
      ignoreAuthErrorAbort: true,
      noAsyncTraces: true,
    }).catch((error: unknown) => {
      throw new IntrayError(
        'unavailable',
        `NATS at ${servers.join(', ')} cannot be used: ${causeOf(error)}.`,
      );
    });
    const payload = client.info?.max_payload ?? 0;
    if (payload >= LEAST_PAYLOAD) return new Connection(client, log);
    await client.close();
    throw new IntrayError(
      'unavailable',
      `NATS has a max_payload of ${formatBytes(payload)}, and the relay needs ${formatBytes(LEAST_PAYLOAD)} or more.`,
    );
  }

  async #watch(log: Log): Promise<void> {
    for await (const status of this.client.status()) {
      if (status.type === 'error') log.error({ cause: status.error.message }, 'NATS reported an error');
      else if (status.type === 'update') this.onEvent?.('changed');
      else if (status.type === 'disconnect' || status.type === 'reconnect') {
        this.isUp = status.type === 'reconnect';
        log.warn({ server: status.server }, this.isUp ? 'NATS is back' : 'the connection to NATS was lost');
        this.onEvent?.(this.isUp ? 'changed' : 'lost');
      }
    }
  }
}
