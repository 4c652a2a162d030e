import { expect, test } from 'vitest';
import type { RelayContext } from '../../src/relay/context.ts';
import { takeHandle } from '../../src/relay/handles/handle-registry.ts';
import { spendInvitation } from '../../src/relay/handles/invitations.ts';
import { relayLog } from '../../src/relay/log.ts';
import { invitations, invite, withdraw } from '../../src/relay/operator.ts';
import { openCluster } from '../../src/relay/store/open.ts';
import { closeCluster } from '../../src/relay/store/router.ts';
import { HANDLES, invitationKey } from '../../src/relay/store/store-keys.ts';
import type { Hello } from '../../src/tunnel/protocol.ts';
import { scratchFolder } from '../support/service.ts';
import { startNats } from './nodes.ts';

const hello = (code: string, handle: string, identityKey = handle) =>
  ({ invite: code, handle, identityKey, token: { id: identityKey }, overrule: true }) as Hello;

test.for(['SQLite', 'NATS'])(
  'on %s, joins that race use an invitation exactly as often as it allows',
  async (kind, { onTestFinished }) => {
    const where = kind === 'NATS' ? { nats: (await startNats()).nats } : { data: scratchFolder() };
    const open = () => openCluster(where, relayLog({ write() {} }));
    const nodes = [await open(), await open()];
    onTestFinished(async () => void (await Promise.all(nodes.map(closeCluster))));
    const [cluster] = nodes;
    const { store } = cluster;
    const make = async (uses: number) => (await invite(cluster, { uses, lastsMs: 1, now: 0 })).code;
    async function race(hellos: Hello[]) {
      const contexts = nodes.map((node) => ({ ...node, clock: { now: () => 0 } }) as RelayContext);
      const results = await Promise.allSettled(hellos.map((each, at) => takeHandle(contexts[at % 2], each)));
      return results.flatMap((result) => (result.status === 'rejected' ? [result.reason.code] : []));
    }

    const five = await make(5);
    const crowd = Array.from({ length: 16 }, (_, at) => hello(five, `owner-${at}`));
    expect(await race(crowd)).toEqual(Array(11).fill('unauthenticated'));
    expect(await store.keys(HANDLES)).toHaveLength(5);
    expect(await invitations(cluster, 0)).toEqual([]);

    const four = await make(4);
    expect(await race(['a', 'b', 'c'].map((key) => hello(four, 'ana', key)))).toEqual([
      'forbidden',
      'forbidden',
    ]);
    expect(await invitations(cluster, 0)).toMatchObject([{ uses: 4, used: 1 }]);

    const underWay = await spendInvitation(store, hello(four, 'bo'), 0);
    await withdraw(cluster, four);
    await underWay.settle(false);
    expect(await invitations(cluster, 0)).toEqual([]);

    // A 0.1.0 relay that crashed during a join left this.
    const left = JSON.stringify({ expiresAt: 1, handle: null, spentBy: 'cy cy' });
    await store.compareAndSet(invitationKey('invite_0'), null, Buffer.from(left));
    expect(await race([hello('invite_0', 'dee')])).toEqual(['unauthenticated']);
    expect(await race([hello('invite_0', 'cy')])).toEqual([]);
    expect(await invitations(cluster, 0)).toEqual([]);
  },
);
