import { SECOND } from '../../../shared/clock.ts';

/** How to reach NATS. This file loads no NATS code. */
export interface NatsOptions {
  /** `nats://` or `tls://` addresses, with any user and password, or token, before the host. */
  urls: string[];
  /** Paths: a `.creds` file, a certificate authority, and a client certificate with its key. */
  creds?: string;
  ca?: string;
  cert?: string;
  key?: string;
  /** Each server's monitoring address. If they are given, servers that do not flush each write are refused. */
  monitors?: string[];
  /** Fixed when the streams are made. */
  replicas?: number;
  shards?: number;
  /** Refuses a NATS that has no relay's streams, where they would otherwise be made. */
  mustExist?: boolean;
}

export const DEFAULT_SHARDS = 4;
export const MOST_SHARDS = 256;
/** NATS's own limit. */
export const MOST_REPLICAS = 5;
/** Longer than an election, since a relay and its NATS are often started together. */
export const SET_UP_MS = 30 * SECOND;
