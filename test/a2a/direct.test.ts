import { expect, test } from 'vitest';
import { callerAt } from '../support/service.ts';
import { http } from './conformance/http.ts';
import { directPath, startScene } from './conformance/path.ts';
import { conformanceSuite } from './conformance/suite.ts';
import { dial } from './sockets.ts';

conformanceSuite(directPath);

test("behind the owner's own tunnel, the card names the public address whatever Host says", async () => {
  const scene = await startScene();
  await scene.owner('settings.set', { publicUrl: 'Ana.example/inbox/' });
  const address = 'https://ana.example/inbox/a2a/ana/main/';
  expect((await http(scene.address)).json.url).toBe(address);
  const caller = await dial(scene, 'GET /.well-known/agent.json HTTP/1.1\r\nhost: other.example\r\n\r\n');
  expect(await caller.until(address)).not.toContain('other.example');
});

test('X-Forwarded-For names the caller only where the owner trusts the proxy, and only by its last entry', async () => {
  const scene = await startScene();
  const knock = () =>
    callerAt(scene.address, 'wrong').rpc('GetTask', {}, { 'x-forwarded-for': '192.0.2.1, 192.0.2.2' });
  const addresses = async () => (await scene.owner('refusals.list', {})).map((each) => each.clientAddress);
  await knock();
  await expect.poll(addresses).toEqual(['127.0.0.1']);
  await scene.owner('settings.set', { trustProxy: true });
  await knock();
  await expect.poll(addresses).toContain('192.0.2.2');
});
