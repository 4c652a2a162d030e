// Three NATS servers, two relay nodes and two laptops, all real processes, while callers keep sending.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { seeded } from '../../bench/support/text.ts';
import { createClient } from '../../src/cli/client.ts';
import { Caller, runOwner, type Scene } from '../relay/storm/people.ts';
import { Program } from '../relay/storm/programs.ts';
import { checkInbox, checkReplicas } from '../relay/storm/storm.ts';
import { cliJson } from '../support/cli.ts';
import { callerAt, scratchFolder, textMessage } from '../support/service.ts';
import { sparePort } from './nats-servers.ts';
import { connectDirectly, startNats } from './nodes.ts';

/** An election takes up to 9 s and may need a second round, and a laptop waits up to 30 s between dials. */
const patiently = <Value>(check: () => Value | Promise<Value>) =>
  vi.waitFor(check, { timeout: 120_000, interval: 100 });

/** Hands each new connection to the next node, whether or not that is up. */
async function startBalancer(ports: number[]) {
  let next = 0;
  const server = createServer({ noDelay: true }, (client) => {
    const node = connect({ port: ports[next++ % ports.length], host: '127.0.0.1', noDelay: true });
    pipeline(client, node, client, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function startProgram(home: string, args: string[]) {
  const program = new Program(home, args);
  onTestFinished(() => program.kill());
  await program.start();
  return program;
}

async function startCommunity() {
  const folder = scratchFolder();
  const { servers, urls, monitors } = await startNats(3);
  const where = [`--nats=${urls.join(',')}`, `--nats-monitor=${monitors.join(',')}`, '--nats-shards=1'];
  const ports = [await sparePort(), await sparePort()];
  const publicUrl = await startBalancer(ports);
  const bases = ports.map((port) => `http://127.0.0.1:${port}`);
  const nodes = await Promise.all(
    ports.map((port) =>
      startProgram(folder, ['relay', 'serve', `--port=${port}`, `--public-url=${publicUrl}`, ...where]),
    ),
  );

  async function startOwner(handle: string) {
    const [home, port] = [join(folder, handle), await sparePort()];
    const [laptop, { code }] = await Promise.all([
      startProgram(home, ['serve', `--handle=${handle}`, `--port=${port}`]),
      cliJson(folder, 'relay', 'invite', ...where),
    ]);
    const { call } = createClient(home);
    await call('relay.connect', { url: publicUrl, invite: code });
    const callers: Caller[] = [];
    for (const name of ['cy', 'dee']) {
      const { key } = await call('keys.create', { name, sendsPerMinute: 0, readsPerMinute: 0 });
      let next = 0;
      // Each request goes to the other node than the one before it.
      const target = {
        key,
        get address() {
          return `${bases[next++ % 2]}/a2a/${handle}/main/`;
        },
      };
      callers.push(new Caller(name, target));
    }
    const inStep = (published: object = { unpublished: 0 }) =>
      patiently(async () =>
        expect((await call('status.get', {})).relay).toMatchObject({
          state: 'connected',
          backlog: null,
          ...published,
        }),
      );
    await inStep();
    return { home, laptop, call, callers, inStep };
  }
  return { servers, nodes, bases, owners: await Promise.all(['ana', 'bo'].map(startOwner)) };
}

test(
  'killing nodes and NATS servers under load loses and doubles no acknowledged message',
  { timeout: 480_000 },
  async () => {
    const { servers, nodes, bases, owners } = await startCommunity();
    const [ana, bo] = owners;
    const callers = owners.flatMap((owner) => owner.callers);
    const scene: Scene = { isOver: false, faults: [], confirmed: new Set() };
    onTestFinished(() => void (scene.isOver = true));
    const answering = runOwner(scene, ana.call, seeded(1));
    const people = [
      ...ana.callers.map((caller, index) => caller.run(scene, seeded(index + 2))),
      // With this roll they only start tasks. A follow-up to a task that Bo had no time to publish must wait for him.
      ...bo.callers.map((caller) => caller.run(scene, () => 0.34)),
    ];

    async function everyoneGetsThrough() {
      const before = callers.map(({ acknowledged }) => acknowledged.length);
      await patiently(() =>
        callers.forEach(({ acknowledged }, index) =>
          expect(acknowledged.length).toBeGreaterThan(before[index] + 3),
        ),
      );
    }
    const leaderOf = (stream: string) =>
      patiently(async () => {
        for (const server of servers) {
          const own = (await server.streams()).find(({ name }) => name === stream);
          if (own?.cluster?.leader === server.name) return server;
        }
        throw new Error(`${stream} has no leader`);
      });
    const stateAt = async (server: (typeof servers)[number]) =>
      (await server.streams())
        .map(
          ({ name, state }) =>
            `${name}: ${name.includes('TICKETS') ? 'some' : state.messages} up to ${state.last_seq}`,
        )
        .toSorted();

    // Each node in turn. After the first, the other has both laptops.
    for (const node of nodes) {
      await everyoneGetsThrough();
      await node.kill();
      await everyoneGetsThrough();
      // While callers keep sending, there may always be a change that is yet to be published.
      await Promise.all([ana.inStep({}), bo.inStep({})]);
      await node.start();
    }

    // From here NATS has the only copy of Bo's mail. First a follower, which must then catch up.
    await bo.laptop.kill();
    const leaders = await Promise.all(['MAIL', 'RECORDS'].map((kind) => leaderOf(`INTRAY_${kind}_0`)));
    const follower = servers.find((server) => !leaders.includes(server))!;
    await follower.kill();
    await everyoneGetsThrough();
    await follower.start();
    await everyoneGetsThrough();

    // Then the leader.
    const mailLeader = await leaderOf('INTRAY_MAIL_0');
    await mailLeader.kill();
    await everyoneGetsThrough();

    // A second server, which leaves no quorum. The one that is left may still think that it leads.
    const second = servers.find((server) => server !== mailLeader)!;
    await second.kill();
    const { address, key } = bo.callers[0].target;
    const [refused] = await Promise.all([
      callerAt(address, key).rpc('SendMessage', { message: textMessage('no quorum') }),
      ...bases.map((base) =>
        patiently(async () => {
          const health = await fetch(`${base}/healthz`);
          expect([health.status, await health.text()]).toEqual([
            503,
            expect.stringContaining('NATS has no quorum'),
          ]);
        }),
      ),
    ]);
    expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '5']);

    // Bo collects his mail as the servers come back.
    await Promise.all([mailLeader.start(), second.start(), bo.laptop.start()]);
    await everyoneGetsThrough();
    scene.isOver = true;
    const [lastReplies] = await Promise.all([answering, ...people]);
    await Promise.all([ana.inStep(), bo.inStep()]);
    // Under load, Ana may never have seen a moment with nothing left to publish.
    for (const id of lastReplies) scene.confirmed.add(id);

    const { manager } = await connectDirectly(servers.map(({ url }) => url));
    await patiently(async () => {
      const [first, ...others] = await Promise.all(servers.map(stateAt));
      expect(others).toEqual([first, first]);
      // Only heads are mail. A health check that was made with no quorum can land late, and waits for the sweep.
      const { state } = await manager.streams.info('INTRAY_MAIL_0', {
        subjects_filter: 'intray.mail.0.head.>',
      });
      expect(state.subjects).toBeUndefined();
    });
    for (const base of bases)
      await patiently(async () => expect((await fetch(`${base}/healthz`)).status).toBe(200));
    for (const owner of owners) checkInbox(owner.home, owner.callers, scene.faults);
    await ana.laptop.kill();
    await checkReplicas(ana.callers, scene);
    expect(scene.faults).toEqual([]);
    expect(scene.confirmed.size).toBeGreaterThan(0);
  },
);
