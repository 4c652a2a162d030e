// The private port: Prometheus metrics, and the question that a proxy asks before it gets a certificate.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';

export interface Counts {
  liveRequests: number;
  awayRequests: number;
  heldRequests: number;
  deliveredRequests: number;
}

export interface Readings extends Counts {
  laptops: number;
  isHealthy: boolean;
}

function exposition(readings: Readings): string {
  const { user, system } = process.cpuUsage();
  const metrics: [name: string, help: string, value: number][] = [
    ['intray_relay_healthy', 'Whether the store can take mail.', Number(readings.isHealthy)],
    ['intray_relay_laptops', 'Laptops connected to this node.', readings.laptops],
    ['intray_relay_live_requests_total', 'Requests that a laptop answered.', readings.liveRequests],
    ['intray_relay_away_requests_total', 'Requests that the relay answered itself.', readings.awayRequests],
    ['intray_relay_held_messages_total', 'Requests stored for a laptop.', readings.heldRequests],
    [
      'intray_relay_delivered_messages_total',
      'Held requests that a laptop has taken.',
      readings.deliveredRequests,
    ],
    ['process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()],
    ['process_cpu_seconds_total', 'User and system CPU time.', (user + system) / 1e6],
  ];
  return metrics
    .map(([name, help, value]) => {
      const type = name.endsWith('_total') ? 'counter' : 'gauge';
      return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${name} ${value}\n`;
    })
    .join('');
}

export interface PrivateOptions {
  host: string;
  port: number;
  read(): Promise<Readings>;
  servesHost(hostname: string): Promise<boolean>;
}

export async function startPrivateServer({ host, port, read, servesHost }: PrivateOptions): Promise<Server> {
  async function answer(url: URL | null): Promise<[status: number, text: string]> {
    if (url?.pathname === '/metrics') return [200, exposition(await read())];
    if (url?.pathname === '/known-host' && (await servesHost(url.searchParams.get('domain') ?? '')))
      return [200, ''];
    return [404, ''];
  }
  const server = createServer((request, response) => {
    answer(URL.parse(request.url ?? '', 'http://relay')).then(
      ([status, text]) =>
        response.writeHead(status, { 'content-type': 'text/plain; version=0.0.4' }).end(text),
      () => response.writeHead(503).end(),
    );
  });
  await once(server.listen(port, host), 'listening');
  return server;
}
