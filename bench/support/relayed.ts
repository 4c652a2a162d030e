import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, freePort, keyFor, scratch, startIntray, startProgram } from './servers.ts';

/** `intray serve` behind `intray relay serve`. The address is the public one. */
export async function startRelayed(home = scratch()) {
  const data = scratch();
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const relay = await startProgram([
    CLI,
    '--json',
    'relay',
    'serve',
    '--quiet',
    '--port',
    port,
    '--public-url',
    url,
    '--data',
    data,
  ]);
  const invitation = execFileSync(process.execPath, [CLI, '--json', 'relay', 'invite', '--data', data]);
  const laptop = await startIntray(home);
  await laptop.call('relay.connect', { url, invite: JSON.parse(String(invitation)).code });
  const target = await keyFor(laptop.call, 'bo');
  const published = async (): Promise<void> => {
    while ((await laptop.call('status.get', {})).relay.unpublished > 0) await sleep(20);
  };
  await published();
  return {
    ...laptop,
    ...target,
    laptop,
    relay,
    /** Resolves once the relay has the latest keys and replies. */
    published,
    async stop() {
      await laptop.stop();
      await relay.stop();
    },
  };
}
