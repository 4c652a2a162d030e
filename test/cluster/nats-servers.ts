// Real NATS servers on loopback, for the tests and the benchmark.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

/** Below the range that the system hands out, so that nothing takes a port while its server is down. */
export async function sparePort(): Promise<number> {
  for (;;) {
    const server = createServer().listen(10_000 + Math.floor(Math.random() * 20_000), '127.0.0.1');
    try {
      await once(server, 'listening');
    } catch {
      continue;
    }
    const { port } = server.address() as AddressInfo;
    await once(server.close(), 'close');
    return port;
  }
}

function natsServer(name: string, file: string, port: number, monitorPort: number) {
  let child: ChildProcess | undefined;
  let closed: Promise<unknown> | undefined;
  const log: string[] = [];
  const killAtExit = () => child?.kill('SIGKILL');
  return {
    name,
    port,
    log,
    url: `nats://127.0.0.1:${port}`,
    monitor: `http://127.0.0.1:${monitorPort}`,
    pid: () => child!.pid!,
    async start() {
      child = spawn('nats-server', ['-c', file], { stdio: ['ignore', 'ignore', 'pipe'] });
      process.on('exit', killAtExit);
      closed = once(child, 'close');
      const ready = Promise.withResolvers<void>();
      createInterface(child.stderr!).on('line', (line) => {
        log.push(line);
        if (line.includes('Server is ready')) ready.resolve();
      });
      void closed.then(() => ready.reject(new Error(`nats-server ended:\n${log.join('\n')}`)), ready.reject);
      await ready.promise;
    },
    async kill() {
      child?.kill('SIGKILL');
      process.off('exit', killAtExit);
      await closed;
    },
    /** This server's own view of each stream. */
    async streams(): Promise<
      { name: string; state: Record<string, number>; cluster?: { leader?: string } }[]
    > {
      const response = await fetch(`http://127.0.0.1:${monitorPort}/jsz?streams=true`);
      return ((await response.json()) as any).account_details?.[0].stream_detail ?? [];
    },
  };
}

/** About one new 2.10 cluster in twenty elects a leader that never hears of one server, until that is restarted. */
async function untilAllHaveJoined(servers: ReturnType<typeof natsServer>[]) {
  for (let polls = 1; ; polls++, await sleep(50)) {
    const views = await Promise.all(
      servers.map(
        async ({ monitor }) => ((await (await fetch(`${monitor}/jsz`)).json()) as any).meta_cluster,
      ),
    );
    const view = views.find((each, index) => each?.leader === servers[index].name);
    const joined = [view?.leader, ...(view?.replicas ?? []).map(({ name }: { name: string }) => name)];
    const missing = servers.filter(({ name }) => !joined.includes(name));
    if (missing.length === 0) return;
    if (view && polls % 80 === 0) for (const server of missing) await server.kill().then(server.start);
  }
}

/** They are set up as docs/cluster.md says. Those named in `unflushed` lack `sync_interval: always`. */
export async function startNatsServers(count = 1, settings = '', unflushed: string[] = []) {
  const folder = mkdtempSync(join(tmpdir(), 'intray-nats-'));
  const ports = new Set<number>();
  while (ports.size < 3 * count) ports.add(await sparePort());
  const [clientPorts, monitorPorts, routePorts] = [0, 1, 2].map((kind) =>
    [...ports].slice(kind * count, (kind + 1) * count),
  );
  const routes = JSON.stringify(routePorts.map((port) => `nats://route:sesame@127.0.0.1:${port}`));
  const servers = clientPorts.map((port, index) => {
    const name = `nats${index + 1}`;
    const file = join(folder, `${name}.conf`);
    const lines = [
      `server_name: ${name}`,
      `listen: "127.0.0.1:${port}"`,
      `http: "127.0.0.1:${monitorPorts[index]}"`,
      `jetstream { store_dir: ${JSON.stringify(join(folder, name))}, ${unflushed.includes(name) ? '' : 'sync_interval: always'} }`,
      count > 1
        ? `cluster { name: intray, listen: "127.0.0.1:${routePorts[index]}", authorization { user: route, password: sesame }, routes: ${routes} }`
        : '',
      settings,
    ];
    writeFileSync(file, lines.join('\n'));
    return natsServer(name, file, port, monitorPorts[index]);
  });
  await Promise.all(servers.map((server) => server.start()));
  if (count > 1) await untilAllHaveJoined(servers);
  return {
    servers,
    folder,
    urls: servers.map(({ url }) => url),
    monitors: servers.map(({ monitor }) => monitor),
    async stop() {
      await Promise.all(servers.map((server) => server.kill()));
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
