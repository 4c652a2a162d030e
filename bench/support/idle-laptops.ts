// Many laptops in one process. Each does what a real one does on connecting, and then only pings.
import { once } from 'node:events';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { DAY } from '../../src/shared/clock.ts';
import { relayLog } from '../../src/relay/log.ts';
import { directoryKey } from '../../src/relay/store/store-keys.ts';
import { readHandleRecord } from '../../src/relay/handles/handle-registry.ts';
import { openCluster, type Where } from '../../src/relay/store/open.ts';
import { invite } from '../../src/relay/operator.ts';
import { closeCluster } from '../../src/relay/store/router.ts';
import { mapConcurrently, parsed } from '../../src/relay/store/store.ts';
import { rpcCall } from '../../src/tunnel/transport/rpc.ts';
import { packReplicas } from '../../src/tunnel/task-replica.ts';
import { jsonBytes } from '../../src/shared/bytes.ts';
import { sealingKeyPair, signingKeyPair } from '../../src/tunnel/keys.ts';
import { HEARTBEAT_MS, signHello, TUNNEL_PATH, TUNNEL_VERSION } from '../../src/tunnel/protocol.ts';
import { multiplexerOver } from '../../src/tunnel/transport/websocket.ts';
import { keyFor, startIntray } from './servers.ts';

const CONTACTS = 10;

export async function connectIdleLaptops(url: string, where: Where, count: number) {
  const cluster = await openCluster(where, relayLog());
  const newInvite = async () => (await invite(cluster, { lastsMs: DAY, now: Date.now() })).code;

  // They all publish the directory of a real inbox.
  const model = await startIntray();
  for (let index = 1; index < CONTACTS; index++) await keyFor(model.call, `contact ${index}`);
  await model.call('relay.connect', { url, invite: await newInvite() });
  await model.stop();
  const { ownerId } = await readHandleRecord(cluster.store, 'ana');
  const directory = jsonBytes(parsed<any>(await cluster.store.get(directoryKey(ownerId))).directory);

  const handles = Array.from({ length: count }, (_, index) => `owner-${index}`);
  const channels = [];
  const heartbeat = setInterval(() => channels.forEach((channel) => channel.ping()), HEARTBEAT_MS);
  async function dial(handle: string, isNew: boolean) {
    const socket = new WebSocket(`${url}${TUNNEL_PATH}?version=${TUNNEL_VERSION}`);
    await once(socket, 'open');
    const channel = multiplexerOver(socket, { dialled: true, mostCalls: 1, onCall() {}, onClose() {} });
    const claim = {
      host: '127.0.0.1',
      handle,
      epoch: 1,
      serial: 1,
      token: { id: handle, position: 0, received: 0 },
      wrote: [{ id: handle, position: 0 }],
      overrule: false,
      sealingKey: sealingKeyPair(handle).publicKey,
    };
    const challenge = await rpcCall(channel, { op: 'challenge' }, z.string());
    await rpcCall(
      channel,
      signHello(signingKeyPair(handle), challenge, {
        ...claim,
        invite: isNew ? await newInvite() : undefined,
      }),
      z.unknown(),
    );
    await rpcCall(channel, { op: 'directory' }, z.unknown(), directory);
    if (isNew)
      await rpcCall(channel, { op: 'copies', serial: 1, reset: true }, z.unknown(), packReplicas([]));
    await rpcCall(channel, { op: 'ready', clockAheadMs: 0 }, z.unknown());
    channels.push(channel);
  }
  await mapConcurrently(handles, (handle) => dial(handle, true));
  await closeCluster(cluster);
  if (channels.some((channel) => channel.closed)) throw new Error('The relay dropped a laptop.');
  return {
    /** Each hangs up and connects again, as after a sleep. */
    async redial() {
      for (const channel of channels.splice(0)) channel.close();
      await mapConcurrently(handles, (handle) => dial(handle, false));
    },
    hangUp() {
      clearInterval(heartbeat);
      for (const channel of channels) channel.close();
    },
  };
}
