import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { relayLog } from '../../src/relay/log.ts';
import { http } from '../a2a/conformance/http.ts';
import { startRelayedService } from '../support/relay.ts';
import { callerAt } from '../support/service.ts';

/** As text, hex and UTF-16, and in base64 at each of its three alignments. */
function spellings(secret: string) {
  const bytes = Buffer.from(secret);
  const base64 = [0, 1, 2].map((skip) => bytes.subarray(skip).toString('base64').slice(0, -4));
  const asBytes = /[\da-f]{32,}$/.exec(secret.replaceAll('-', ''))?.[0];
  return [
    ...[secret, bytes.toString('hex'), ...base64].map((text) => Buffer.from(text)),
    Buffer.from(secret, 'utf16le'),
    ...(asBytes ? [Buffer.from(asBytes, 'hex')] : []),
  ];
}

test("the relay's folder and log hold no text, file, key, task id or webhook secret", async () => {
  const { ana, relay, publicAddress } = await startRelayedService();
  const planted: string[] = [];
  const plant = (what: string) => planted[planted.push(`planted ${what} 5f1c`.replaceAll(' ', '_')) - 1];
  const webhook = (when: string) => ({
    url: `https://hooks.example.org/${plant(`${when} path`)}`,
    token: plant(`${when} token`),
    secret: plant(`${when} webhook secret of some length`),
    authentication: { scheme: 'Bearer', credentials: plant(`${when} credentials`) },
  });
  const file = (when: string) => ({ raw: btoa(plant(`${when} file`)), filename: plant(`${when} file name`) });

  await ana.call('settings.set', { webhooksPaused: true });
  await ana.stranger();
  const bo = await ana.contact(plant('contact name'));
  const asked = await bo.send(
    '',
    { parts: [{ text: plant('live text') }, file('live')] },
    { taskPushNotificationConfig: webhook('live') },
  );
  await ana.call('tasks.answer', { id: asked.id, kind: 'ask', text: plant('question') });
  const { token } = await ana.call('keys.ownerToken', {});
  await ana.stop();

  await bo.send(plant('follow-up'), { taskId: asked.id, messageId: plant('message id') });
  const held = await bo.send(
    '',
    {
      parts: [{ text: plant('held text') }, file('held')],
      contextId: plant('context'),
      metadata: { subject: plant('subject') },
    },
    { taskPushNotificationConfig: webhook('inline') },
  );
  await bo.result('CreateTaskPushNotificationConfig', { taskId: held.id, ...webhook('later') });
  await http(`${bo.address}tasks/${held.id}:cancel`, { key: bo.key, json: {} });
  const anonymous = await callerAt(publicAddress).send(plant('anonymous text'));
  const own = await callerAt(publicAddress, token).send(plant("owner's text"));
  await http(bo.address, { key: bo.key, body: `{"broken": ${plant('bad JSON')}` });
  await http(`${bo.address}tasks/${asked.id}`, { key: plant('wrong key') });
  expect(JSON.stringify(await bo.get(asked.id))).toContain('planted_question');

  const secrets = [
    ...planted,
    bo.key,
    token,
    ...[asked, held, anonymous, own].flatMap(({ id, contextId }) => [id, contextId]),
  ];
  function found(wanted: string[]) {
    // The lock is empty, and closing any handle on it would release it.
    const files = readdirSync(relay.data).filter((name) => !name.includes('.lock'));
    const all = Buffer.concat([
      Buffer.from(relay.lines.join('')),
      ...files.map((name) => readFileSync(join(relay.data, name))),
    ]);
    return wanted.filter((secret) => spellings(secret).some((spelling) => all.includes(spelling)));
  }
  expect(found([bo.contactId])).toEqual([bo.contactId]);
  expect(found(secrets)).toEqual([]);
  await relay.stop();
  expect(found(secrets)).toEqual([]);
});

test('a logged error shows where it happened, and not what it quotes', () => {
  const lines: string[] = [];
  const err = new SyntaxError('Unexpected token in "private\n    at words"');
  relayLog({ write: (line) => void lines.push(line) }).error({ err }, 'it failed');
  expect(lines[0]).not.toMatch(/private|words/);
  expect(JSON.parse(lines[0]).err).toMatchObject({
    type: 'SyntaxError',
    at: expect.arrayContaining([expect.stringContaining('secrecy.test.ts')]),
  });
});
