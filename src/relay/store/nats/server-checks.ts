// Refuses NATS servers that could lose acknowledged mail. A client is not told how a server flushes, so that is read
// from each one's monitoring port.
import { z } from 'zod';
import { IntrayError } from '../../../shared/errors.ts';
import { explainFailure } from '../../../shared/http/network-errors.ts';
import { REQUEST_MS } from './connection.ts';

/** 2.9 cannot flush each write, and until this version a stream's leader did not check that a subject is new. */
const LEAST_VERSION = '2.10.19';

const varz = z.object({
  server_id: z.string(),
  server_name: z.string(),
  version: z.string(),
  /** The other servers of its cluster that it is connected to. */
  remotes: z.number(),
  jetstream: z.object({
    config: z.object({ sync_always: z.boolean().optional() }).optional(),
    meta: z.object({ cluster_size: z.number() }).optional(),
  }),
});
type Varz = z.infer<typeof varz>;
type Server = Pick<Varz, 'server_id' | 'server_name' | 'version'>;

const refusal = (message: string): IntrayError => new IntrayError('unavailable', message);

export function checkVersion({ server_name: name, version }: Server): void {
  if (version.localeCompare(LEAST_VERSION, 'en', { numeric: true }) < 0)
    throw refusal(
      `The NATS server ${name} is version ${version}. The relay needs ${LEAST_VERSION} or later.`,
    );
}

/** Returns why, if nothing answers there. */
async function ask(monitor: string): Promise<Varz | string> {
  let response: Response;
  try {
    response = await fetch(`${monitor}/varz`, { signal: AbortSignal.timeout(REQUEST_MS) });
  } catch (error) {
    return `${monitor}, given as --nats-monitor, did not answer: ${explainFailure(error)}`;
  }
  const { data } = varz.safeParse(await response.json().catch(() => null));
  if (data) return data;
  throw refusal(
    `${monitor} is not a NATS monitoring port. Give --nats-monitor the server's \`http\` address.`,
  );
}

export async function checkFlushing(monitors: string[], connected: Server): Promise<void> {
  const answers = await Promise.all([...new Set(monitors)].map(ask));
  const silences = answers.filter((answer) => typeof answer === 'string');
  const servers = answers.filter((answer) => typeof answer !== 'string');
  for (const server of servers) checkVersion(server);
  const storing = servers.filter(({ jetstream }) => jetstream.config);
  const unflushed = storing.find(({ jetstream }) => !jetstream.config?.sync_always);
  if (unflushed)
    throw refusal(
      `The NATS server ${unflushed.server_name} does not flush each write, so a power cut would lose acknowledged mail. Put \`sync_interval: always\` in its jetstream block and restart it, or accept the risk with --nats-allow-unflushed.`,
    );

  const own = servers.find(({ server_id: id }) => id === connected.server_id);
  if (!own)
    throw refusal(
      silences[0] ?? `--nats-monitor does not name ${connected.server_name}, the server that --nats reached.`,
    );
  const size = Math.max(1, ...storing.map(({ jetstream }) => jetstream.meta?.cluster_size ?? 1));
  const checked = new Set(storing.map(({ server_id: id }) => id)).size;
  if (storing.length > 0 && checked + silences.length < size)
    throw refusal(
      `NATS has ${size} servers, and --nats-monitor names ${checked + silences.length}. Name every one.`,
    );
  // A node must be able to start while a minority of the servers is down, but each one that is up must answer.
  const needed = Math.max(Math.min(own.remotes + 1, size), Math.floor(size / 2) + 1);
  if (silences[0] && checked < needed) throw refusal(silences[0]);
}
