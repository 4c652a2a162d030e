import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { checkFlushing, checkVersion } from '../../src/relay/store/nats/server-checks.ts';
import { Program } from '../relay/storm/programs.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { eventually, scratchFolder } from '../support/service.ts';
import { sparePort } from './nats-servers.ts';
import { openTestCluster, startNats } from './nodes.ts';

test('serve and move write no mail to a server that does not flush, unless the risk is accepted', async () => {
  const { urls, monitors, servers } = await startNats(1, '', ['nats1']);
  const home = scratchFolder();
  await cliJson(home, 'relay', 'invite', '--data', home);
  const serve = ['relay', 'serve', '--port=0', `--nats=${urls[0]}`];
  const move = ['relay', 'move', `--data=${home}`, `--nats=${urls[0]}`];
  for (const command of [serve, move]) {
    const [bare, checked] = [
      await runCli(home, command),
      await runCli(home, [...command, '--nats-monitor', monitors[0]]),
    ];
    expect(bare.stderr).toMatch(/--nats-monitor .* --nats-allow-unflushed/s);
    expect([checked.code, checked.stderr]).toEqual([
      1,
      expect.stringContaining('nats1 does not flush each write'),
    ]);
  }
  expect(await servers[0].streams()).toEqual([]);
  expect(await cliJson(home, ...move, '--nats-allow-unflushed')).toMatchObject({ invitations: 1 });
  const node = new Program(home, [...serve, '--nats-allow-unflushed']);
  onTestFinished(() => node.kill());
  await node.start();
});

test('every server that is up is checked, and one that is down does not stop a node', async () => {
  const [{ urls, monitors, servers }, stranger] = await Promise.all([
    startNats(3, '', ['nats3']),
    startNats(),
  ]);
  const open = (named: string[]) =>
    openTestCluster({ urls: [urls[0]], shards: 1, replicas: 1, monitors: named });
  const [first, second] = monitors;
  const dead = `http://127.0.0.1:${await sparePort()}`;
  await expect(open(monitors)).rejects.toThrow('nats3 does not flush');
  await expect(open([first, second, second])).rejects.toThrow('3 servers, and --nats-monitor names 2');
  await expect(open([first, second, dead])).rejects.toThrow('The connection was refused');
  await expect(open(stranger.monitors)).rejects.toThrow('does not name nats1');

  await servers[2].kill();
  const reached = {
    server_id: (await (await fetch(`${first}/varz`)).json()).server_id,
    server_name: '',
    version: '',
  };
  await eventually(() => checkFlushing(monitors, reached));
  await servers[1].kill();
  await expect(checkFlushing(monitors, reached)).rejects.toThrow('did not answer');
});

test('NATS 2.9 is refused by name', async () => {
  const info = { server_name: 'old1', version: '2.9.10', proto: 1, headers: true, max_payload: 1 << 20 };
  const old = createServer((socket) => {
    socket.on('error', () => {}).on('data', (data) => data.includes('PING') && socket.write('PONG\r\n'));
    socket.write(`INFO ${JSON.stringify(info)}\r\n`);
  });
  await once(old.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void old.close());
  const urls = [`nats://127.0.0.1:${(old.address() as AddressInfo).port}`];
  await expect(openTestCluster({ urls })).rejects.toThrow('old1 is version 2.9.10. The relay needs 2.10');
  const check = (version: string) => () => checkVersion({ server_id: '', server_name: '', version });
  expect(check('2.10.7')).toThrow('2.10.7');
  for (const version of ['2.10.27', '2.11.0-RC.1', '3.0.0']) expect(check(version)).not.toThrow();
});
