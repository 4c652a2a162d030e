import { cpSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { WebSocket } from 'ws';
import { onTestFinished } from 'vitest';
import { listHandles } from '../../src/relay/operator.ts';
import { TUNNEL_VERSION } from '../../src/tunnel/protocol.ts';
import { inStep, startTestRelay } from '../support/relay.ts';
import { scratchFolder, startTestService } from '../support/service.ts';
import { startCable } from './cable.ts';

type Relay = Awaited<ReturnType<typeof startTestRelay>>;
type Laptop = Awaited<ReturnType<typeof startTestService>>;

/** `ana`, joined to a relay by a cable that a test can cut. Callers go round the cable. */
export async function startCabled(options: Parameters<typeof startTestRelay>[0] = {}) {
  const relay = await startTestRelay(options);
  const cable = await startCable(relay.url);
  const ana = await startTestService();
  const address = await relay.join(ana, cable.url);
  async function reconnect() {
    cable.mend();
    ana.service.wake();
    await inStep(ana);
  }
  return { relay, cable, ana, address, reconnect };
}

/** Of a stopped inbox or relay. */
export function copyOf(home: string) {
  const copy = scratchFolder();
  cpSync(home, copy, { recursive: true });
  return copy;
}

export const relayStatus = async ({ call }: Pick<Laptop, 'call'>) => (await call('status.get', {})).relay;
export const heldAt = async (relay: Relay) => (await relay.withCluster(listHandles))[0].heldMessages;
export const stateOf = (task: any): string => task.status.state.replace('TASK_STATE_', '');

function query<Row>(path: string, sql: string) {
  const db = new Database(path, { readonly: true });
  try {
    return db.prepare<[], Row>(sql).pluck().all();
  } finally {
    db.close();
  }
}

/** The text of every caller's message, in the order in which the inbox stored them. */
export const arrivals = ({ home }: { home: string }) =>
  query<string>(
    join(home, 'inbox.db'),
    `SELECT message ->> '$.parts[0].text' FROM entries WHERE side = 'them' ORDER BY seq`,
  );

export const taskRecords = ({ data }: Relay) =>
  query<Buffer>(join(data, 'relay.db'), `SELECT value FROM records WHERE key LIKE 'owner.%.task.%'`);

/** A tunnel socket that has said nothing yet. */
export function rawTunnel(relay: Relay, version = TUNNEL_VERSION) {
  const socket = new WebSocket(`${relay.url}/tunnel?version=${version}`).on('error', () => {});
  onTestFinished(() => socket.terminate());
  return socket;
}
