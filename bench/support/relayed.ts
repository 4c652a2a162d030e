import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallApi } from '../../src/contract/api.ts';
import { CLI, freePort, keyFor, scratch, startIntray, startProgram } from './servers.ts';

/** `intray serve` behind `intray relay serve`. The address is the public one. `via` gives the laptop another way there. */
export async function startRelayed(home = scratch(), { cli = CLI, via = async (url: string) => url } = {}) {
  const data = scratch();
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const relay = await startProgram([
    cli,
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
    '--limit=held-messages=1000000',
  ]);
  async function admit({ call }: { call: CallApi }): Promise<void> {
    const invitation = execFileSync(process.execPath, [cli, '--json', 'relay', 'invite', '--data', data]);
    await call('relay.connect', { url: await via(url), invite: JSON.parse(String(invitation)).code });
  }
  const laptop = await startIntray(home, cli);
  await admit(laptop);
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
    /** Connects another inbox to the relay. */
    admit,
    /** Resolves once the relay has the latest keys and replies. */
    published,
    async stop() {
      await laptop.stop();
      await relay.stop();
    },
  };
}
