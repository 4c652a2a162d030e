import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { CallApi } from '../../src/contract/api.ts';
import { DAY, HOUR, MINUTE, systemClock } from '../../src/shared/clock.ts';
import { startService } from '../../src/service/service.ts';

import { RELEASE, RELEASE_DRAFT, ROUTINE, STRANGERS, WAITING } from './sample-mail.ts';
import { callsTo } from '../support/files.ts';

/** Lives through four weeks of mail in `home`, by the real endpoint, and leaves something in every view. */
export async function writeSampleInbox(home: string) {
  let behind = 0;
  const clock = { ...systemClock, now: () => Date.now() - behind };
  const ago = (ms: number) => (behind = ms);
  ago(28 * DAY);
  const service = await startService({
    home,
    handle: 'ana',
    clock,
    cliCommand: { command: 'intray', args: [] },
  });
  const call: CallApi = callsTo(service);
  const answer = (id: string, kind: 'reply' | 'ask', text: string) =>
    call('tasks.answer', { id, kind, text });

  await call('settings.set', { handleChosen: true });
  await call('agents.create', { slug: 'support', profile: { name: 'Support' } });
  const { address } = await call('agents.set', { agent: 'main', policy: 'open' });
  await call('savedReplies.save', {
    name: 'On it',
    text: 'Thank you. I am on it, and will answer by tomorrow.',
  });

  const keys = new Map<string, { id: string; address: string; key: string }>();
  async function rpc(from: string | null, method: string, params: object) {
    if (from && !keys.has(from))
      keys.set(
        from,
        await call('keys.create', { name: from, agent: from === 'Support triage' ? 'support' : 'main' }),
      );
    const target = keys.get(from ?? '');
    const response = await fetch(target?.address ?? address, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        ...(target && { authorization: `Bearer ${target.key}` }),
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    });
    return (await response.json()).result;
  }
  async function send(
    from: string | null,
    parts: object[] | string,
    fields = {},
    configuration = {},
  ): Promise<string> {
    const message = {
      messageId: randomUUID(),
      role: 'ROLE_USER',
      parts: typeof parts === 'string' ? [{ text: parts }] : parts,
      ...fields,
    };
    return (
      await rpc(from, 'SendMessage', {
        message,
        configuration: { returnImmediately: true, ...configuration },
      })
    ).task.id;
  }

  for (let day = 27; day > 3; day--)
    for (let nth = 0; nth < (day * 7) % 5; nth++) {
      const [from, text, reply] = ROUTINE[(day + nth) % ROUTINE.length]!;
      ago(day * DAY - nth * HOUR);
      const id = await send(from, text);
      behind -= ((day * 13 + nth * 29) % 55) * MINUTE;
      await answer(id, 'reply', reply);
      await rpc(from, 'GetTask', { id });
    }

  ago(77 * HOUR);
  await answer(
    await send('Travel desk', 'Book a hotel in Lisbon?'),
    'ask',
    'Which ones are within a walk of the venue?',
  );
  await call('tasks.snooze', {
    ids: [await send('Facilities', 'Renew your parking permit')],
    until: Date.now() + 2 * DAY,
  });
  for (const text of STRANGERS) await send(null, text);

  for (const [from, minutes, parts] of WAITING) {
    ago(minutes * MINUTE);
    const id = await send(from, parts);
    if (minutes > 120) await call('tasks.mark', { ids: [id], unread: false });
  }

  ago(26 * MINUTE);
  const release = await send('Release pipeline', RELEASE);
  ago(6 * MINUTE);
  await service.call({ kind: 'agent', name: 'Claude Code', session: 'sample' }, 'drafts.save', {
    id: release,
    text: RELEASE_DRAFT,
  });

  const receiver = createServer((_, response) => response.end());
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  await call('webhooks.allow', { host });
  const hooked = await send(
    'Release pipeline',
    'Promote the canary?',
    {},
    { taskPushNotificationConfig: { url: `http://${host}/hooks/intray` } },
  );
  await answer(hooked, 'reply', 'Yes, promote it.');
  while ((await call('webhooks.log', { state: 'delivered' })).items.length === 0)
    await new Promise(setImmediate);
  receiver.close().closeAllConnections();

  await call('keys.rotate', { id: keys.get('Facilities')!.id });
  await rpc('Facilities', 'GetTask', { id: release });
  await service.stop();
}
