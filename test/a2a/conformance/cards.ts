import { AgentCard } from '@a2a-js/sdk';
import { expect } from 'vitest';
import { callerAt, textMessage } from '../../support/service.ts';
import { http } from './http.ts';
import type { Check } from './path.ts';
import { SDK_CLIENTS } from './sdk.ts';

const CARD = '.well-known/agent-card.json';
const CURRENT = { 'a2a-version': '1.0' };
const PROFILE = {
  name: 'Ana at work',
  description: 'Reviews contracts.',
  iconUrl: 'https://ana.example/icon.png',
  provider: { organization: 'Ana Ltd', url: 'https://ana.example/' },
  skills: [
    { id: 'review', name: 'Review', description: 'Reads a contract.', tags: ['law'], examples: ['NDA?'] },
  ],
};

export function cardChecks(check: Check) {
  check('every route gives the card, with the configured address', [], async (scene) => {
    await scene.owner('agents.create', { slug: 'work' });
    const { base, addressOf } = scene;
    const forged = {
      'x-forwarded-host': 'other.example',
      'x-forwarded-proto': 'ftp',
      forwarded: 'host=other.example',
    };
    const routes = {
      [`/a2a/ana/work/${CARD}`]: 'work',
      '/a2a/ana/work/.well-known/agent.json': 'work',
      [`/a2a/ana/work/.well-known/${CARD}`]: 'work',
      [`/a2a/ana/work//${CARD}`]: 'work',
      [`/a2a/Ana/WORK/${CARD}`]: 'work',
      [`/a2a/ana/${CARD}?id=work`]: 'work',
      '/a2a/ana/work/': 'work',
      [`/a2a/ana/${CARD}`]: 'main',
      ...(scene.can('serve the origin card') && { [`/${CARD}`]: 'main', [`/${CARD}?id=work`]: 'work' }),
    };
    for (const [route, agent] of Object.entries(routes)) {
      const { json, text } = await http(base + route, { headers: forged });
      expect([route, json.supportedInterfaces?.[0].url, json.url]).toEqual([
        route,
        addressOf(agent),
        addressOf(agent),
      ]);
      expect(text).not.toContain('other.example');
    }
    for (const route of [`/a2a/ana/nobody/${CARD}`, `/a2a/nobody/main/${CARD}`])
      expect(await http(base + route)).toMatchObject({
        status: 404,
        json: { error: { code: 'agent_not_found' } },
      });
    expect(await http(`${base}/healthz`)).toMatchObject({ status: 200, json: { ok: true } });
  });

  check('a 1.0 card has only 1.0 fields, and the 0.3 client can use agent.json', [], async (scene) => {
    await scene.owner('agents.set', { agent: 'main', visibility: 'public', profile: PROFILE });
    const { json: card } = await http(scene.address + CARD, { headers: CURRENT });
    expect(card).toMatchObject({
      ...PROFILE,
      capabilities: { streaming: true, pushNotifications: true, extendedAgentCard: true },
      securitySchemes: {
        agentApiKey: { apiKeySecurityScheme: { location: 'header', name: 'X-Agent-API-Key' } },
        bearer: { httpAuthSecurityScheme: { scheme: 'Bearer' } },
      },
    });
    expect(Object.keys(AgentCard.toJSON(AgentCard.fromJSON(card)) as object).toSorted()).toEqual(
      Object.keys(card).toSorted(),
    );
    const client = await SDK_CLIENTS['0.3'](
      scene.address,
      (await scene.contact()).key,
      '.well-known/agent.json',
    );
    expect((await client.send(textMessage('Hello'))).status.state).toBe('TASK_STATE_SUBMITTED');
  });

  check('a card can be cached until it changes', [], async (scene) => {
    const url = scene.address + CARD;
    const { headers } = await http(url);
    expect(headers.get('cache-control')).toMatch(/max-age=\d+/);
    expect(headers.get('vary')).toMatch(/A2A-Version/i);
    expect(Date.parse(headers.get('last-modified')!)).toBeGreaterThan(0);
    const known = { 'if-none-match': headers.get('etag')! };
    expect(await http(url, { headers: known })).toMatchObject({ status: 304, text: '' });
    expect((await http(url, { headers: { 'if-none-match': '*' } })).status).toBe(304);
    expect(await http(url, { method: 'HEAD' })).toMatchObject({ status: 200, text: '' });
    expect((await http(url, { headers: { ...known, ...CURRENT } })).status).toBe(200);
    await scene.owner('agents.set', { agent: 'main', profile: { name: 'New name' } });
    expect(await http(url, { headers: known })).toMatchObject({ status: 200, json: { name: 'New name' } });
  });

  check('no cache may keep what a key fetched, or an error', [], async (scene) => {
    const bo = await scene.contact();
    const { id } = await bo.send('Hello');
    for (const path of ['extendedAgentCard', `tasks/${id}`, 'tasks/missing', `../nobody/${CARD}`]) {
      const { headers } = await http(scene.address + path, { headers: { 'x-agent-api-key': bo.key } });
      expect([path, headers.get('cache-control')]).toEqual([path, 'no-store']);
    }
  });

  check('an unlisted card is reduced, and a private one is for its key holders alone', [], async (scene) => {
    await scene.owner('agents.set', { agent: 'main', profile: PROFILE });
    const bo = await scene.contact();
    const url = scene.address + CARD;
    expect((await http(url)).text).not.toMatch(/contract|ana\.example/);
    expect(await bo.result('GetExtendedAgentCard', undefined)).toMatchObject(PROFILE);
    expect((await callerAt(scene.address).rpc('GetExtendedAgentCard', {})).status).toBe(401);

    await scene.owner('agents.set', { agent: 'main', visibility: 'private' });
    const missing = await http(scene.addressOf('nobody') + CARD);
    const revoked = await scene.contact('cy');
    await scene.owner('keys.revoke', { id: revoked.key });
    await expect.poll(async () => (await http(url, { key: revoked.key })).status).toBe(404);
    for (const key of [undefined, 'wrong', revoked.key])
      expect(await http(url, { key })).toMatchObject({ status: 404, text: missing.text });
    expect((await http(url, { key: bo.key })).json).toMatchObject(PROFILE);
    expect(await bo.result('GetExtendedAgentCard', undefined)).toMatchObject(PROFILE);
    const knock = (address: string) =>
      callerAt(address).rpc('SendMessage', { message: textMessage('Hello?') });
    const { status, id, error } = await knock(scene.addressOf('nobody'));
    expect(await knock(scene.address)).toMatchObject({ status, id, error });
    expect((await bo.send('A contact still gets through')).status.state).toBe('TASK_STATE_SUBMITTED');

    const own = await http(url, { key: (await scene.owner('keys.ownerToken', {})).token });
    expect(own.json).toMatchObject(PROFILE);
    expect(own.headers.get('cache-control')).toContain('no-store');
  });

  check('a renamed agent keeps its old address, and the default can move', [], async (scene) => {
    const bo = await scene.contact();
    await scene.owner('agents.set', { agent: 'main', slug: 'home' });
    await bo.send('To the old address');
    expect((await http(bo.address + CARD)).json.url).toBe(scene.addressOf('home'));

    await scene.owner('agents.create', { slug: 'work' });
    await scene.owner('agents.set', { agent: 'work', isDefault: true });
    const { key } = await scene.contact('cy', { agent: 'work' });
    await callerAt(`${scene.base}/a2a/ana`, key).send('To the default');
    expect((await scene.stored()).map((task) => task.agent).toSorted()).toEqual(['home', 'work']);
  });
}
