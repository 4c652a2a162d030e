// The relay's streams. A shard is three of them, and all that belongs to one owner is in one shard.
import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import {
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamManager,
  jetstreamManager,
  type StreamConfig,
} from '@nats-io/jetstream';
import { nanos, TimeoutError } from '@nats-io/transport-node';
import { messageOf, IntrayError } from '../../../shared/errors.ts';
import { SECOND } from '../../../shared/clock.ts';
import { type Connection, REQUEST_MS } from './connection.ts';
import { DEFAULT_SHARDS, type NatsOptions, SET_UP_MS } from './options.ts';
import { ChunkedKv } from './chunked-kv.ts';
import { Stream, streamName, type StreamKind, streamRoot } from './stream.ts';
import { TICKET_MS, Tickets } from './tickets.ts';

const LAYOUT = 2;
const CLUSTER_REPLICAS = 3;
const NOT_AVAILABLE = 10_008;
const NO_PEERS = 10_005;
const MADE_OTHERWISE = 10_058;

const CONFIGS: Record<StreamKind, Partial<StreamConfig>> = {
  // NATS does not note on disk what a limit removes. After a kill, a deleted record's earlier value would come back.
  records: { max_msgs_per_subject: -1 },
  mail: {},
  tickets: { max_age: nanos(TICKET_MS) },
};
const KINDS = Object.keys(CONFIGS) as StreamKind[];

export interface Shard {
  records: ChunkedKv;
  mail: ChunkedKv;
  tickets: Tickets;
}

interface Shape {
  shards: number;
  replicas: number;
}

/** Picks the shard from a name's second word, which is an owner's id or a handle. Null for a prefix that has none. */
export function shardIndex(name: string, shards: number): number | null {
  const word = name.split('.', 2)[1];
  return word ? crc32(word) % shards : null;
}

const descriptionOf = ({ shards }: Shape): string => `Intray relay, layout ${LAYOUT}, shards ${shards}`;

/** Layout 1 limited each record to one message. The first stream goes last, since it tells the layout. */
async function migrate(manager: JetStreamManager, shape: Shape): Promise<void> {
  const made = new Set(await Array.fromAsync(manager.streams.names()));
  for (let shard = shape.shards - 1; shard >= 0; shard--) {
    const name = streamName('records', shard);
    if (made.has(name))
      await manager.streams.update(name, { ...CONFIGS.records, description: descriptionOf(shape) });
  }
}

async function storedShape(manager: JetStreamManager): Promise<Shape | null> {
  try {
    const { config } = await manager.streams.info(streamName('records', 0));
    const [, layout, shards] = /layout (\d+), shards (\d+)/.exec(config.description ?? '') ?? [];
    const shape = { shards: Number(shards), replicas: config.num_replicas };
    if (Number(layout) === 1) await migrate(manager, shape);
    if (Number(layout) <= LAYOUT) return shape;
    throw new IntrayError(
      'unavailable',
      `The stream ${config.name} was made by a newer Intray, or its description was changed.`,
    );
  } catch (error) {
    if (error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound) return null;
    throw error;
  }
}

async function makeStream(
  manager: JetStreamManager,
  shape: Shape,
  kind: StreamKind,
  shard: number,
): Promise<void> {
  await manager.streams.add({
    name: streamName(kind, shard),
    description: descriptionOf(shape),
    subjects: [`${streamRoot(kind, shard)}>`],
    num_replicas: shape.replicas,
    ...CONFIGS[kind],
  });
}

async function setUp(manager: JetStreamManager, wanted: Shape, options: NatsOptions): Promise<Shape> {
  const stored = await storedShape(manager);
  if (!stored && options.mustExist)
    throw new IntrayError('not_found', 'That NATS holds no relay. Give the --nats of `intray relay serve`.');
  for (const field of ['shards', 'replicas'] as const)
    if (stored && (options[field] ?? stored[field]) !== stored[field])
      throw new IntrayError(
        'conflict',
        `This relay's streams were made with --nats-${field} ${stored[field]}, and keep that. Leave the option out.`,
      );
  // One stream is made first, so that nodes that start together with different options cannot each make some.
  if (!stored) await makeStream(manager, wanted, 'records', 0);
  const shape = stored ?? wanted;
  const made = new Set(await Array.fromAsync(manager.streams.names()));
  for (let shard = 0; shard < shape.shards; shard++) {
    const missing = KINDS.filter((kind) => !made.has(streamName(kind, shard)));
    await Promise.all(missing.map((kind) => makeStream(manager, shape, kind, shard)));
  }
  return shape;
}

function isTransient(error: unknown): boolean {
  return error instanceof JetStreamApiError
    ? [NOT_AVAILABLE, NO_PEERS, MADE_OTHERWISE].includes(error.code)
    : error instanceof TimeoutError;
}

/** Makes whatever streams are missing. */
export async function openShards({ client }: Connection, options: NatsOptions): Promise<Shard[]> {
  const managerWith = (timeout: number): Promise<JetStreamManager> =>
    jetstreamManager(client, { checkAPI: false, timeout });
  const manager = await managerWith(REQUEST_MS);
  const replicas = options.replicas ?? (client.info?.cluster ? CLUSTER_REPLICAS : 1);
  const wanted = { shards: options.shards ?? DEFAULT_SHARDS, replicas };
  const deadline = performance.now() + SET_UP_MS;
  // A cluster that has just started drops requests without a word, so the first tries give up soon.
  for (let tries = 1; ; tries++, await sleep(SECOND / 4)) {
    try {
      const { shards } = await setUp(
        await managerWith(Math.min(tries * SECOND, REQUEST_MS)),
        wanted,
        options,
      );
      return Array.from({ length: shards }, (_, shard) => {
        const tickets = new Tickets(new Stream(manager, 'tickets', shard));
        const kv = (kind: StreamKind): ChunkedKv => new ChunkedKv(new Stream(manager, kind, shard), tickets);
        return { records: kv('records'), mail: kv('mail'), tickets };
      });
    } catch (error) {
      if (error instanceof IntrayError) throw error;
      if (isTransient(error) && performance.now() < deadline) continue;
      throw new IntrayError(
        'unavailable',
        `The relay's streams cannot be opened: ${messageOf(error)}. NATS needs JetStream on, a quorum, and a server for each replica (${replicas}).`,
      );
    }
  }
}
