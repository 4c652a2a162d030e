import { expect } from 'vitest';
import { textMessage } from '../../support/service.ts';
import { gist, textOf } from './http.ts';
import type { Check } from './path.ts';
import { failureOf, SDK_CLIENTS } from './sdk.ts';

const PARTS = [
  { text: 'Grüße, 世界 👋' },
  { raw: 'AAEC/w==', filename: 'four.bin', mediaType: 'application/octet-stream' },
  { url: 'https://files.example/report.pdf', filename: 'report.pdf', mediaType: 'application/pdf' },
  { data: { rows: [1, 'two', null] } },
];

export function officialClientChecks(check: Check) {
  for (const [name, connect] of Object.entries(SDK_CLIENTS)) {
    check(`${name} sends each kind of part, is asked, follows up and reads the reply`, [], async (scene) => {
      const client = await connect(scene.address, (await scene.contact()).key);
      const first = textMessage('', { parts: PARTS });
      const { id, contextId, status } = await client.send(first);
      expect(status.state).toBe('TASK_STATE_SUBMITTED');

      await scene.answer(id, 'ask', 'Which year?');
      const asked = await client.get(id);
      expect(asked.status.state).toBe('TASK_STATE_INPUT_REQUIRED');
      expect(textOf(asked.status.message)).toBe('Which year?');
      expect(asked.artifacts).toBeUndefined();

      const followed = await client.send(textMessage('2031', { taskId: id }));
      expect(followed).toMatchObject({ id, contextId, status: { state: 'TASK_STATE_SUBMITTED' } });
      const files = [{ name: 'sum.txt', mediaType: 'text/plain', base64: 'NDI=' }];
      await scene.answer(id, 'reply', 'Here it is.', { files });

      const done = await client.get(id);
      const reply = [{ text: 'Here it is.' }, { raw: 'NDI=', filename: 'sum.txt', mediaType: 'text/plain' }];
      expect(done.status.state).toBe('TASK_STATE_COMPLETED');
      expect(done.artifacts.map((artifact: any) => artifact.parts)).toEqual([reply]);
      expect(done.history).toMatchObject([
        { role: 'ROLE_USER', messageId: first.messageId, taskId: id, contextId, parts: PARTS },
        { role: 'ROLE_AGENT', parts: [{ text: 'Which year?' }] },
        { role: 'ROLE_USER', contextId, parts: [{ text: '2031' }] },
        { role: 'ROLE_AGENT', parts: reply },
      ]);
      expect((await client.get(id, 1)).history).toEqual(done.history.slice(-1));
      expect((await client.get(id, 0)).history).toBeUndefined();
    });

    check(`${name} streams, drops, subscribes again and gets the reply`, [], async (scene) => {
      const client = await connect(scene.address, (await scene.contact()).key);
      const sending = client.stream(textMessage('Stream it'));
      const { id } = (await sending.next()).value.task;
      await sending.return(null);

      const events = client.subscribe(id);
      expect(gist((await events.next()).value)).toBe('task SUBMITTED');
      const later = Array.fromAsync(events);
      await scene.answer(id, 'reply', 'Done.');
      expect((await later).map(gist)).toEqual(['artifact Done.', 'status COMPLETED']);
      const [{ artifactUpdate }, { statusUpdate }] = await later;
      expect(await client.get(id)).toMatchObject({
        status: statusUpdate.status,
        artifacts: [artifactUpdate.artifact],
      });
    });

    check(`${name} cancels twice, and reads the extended card`, [], async (scene) => {
      await scene.owner('agents.set', { agent: 'main', profile: { description: 'For contacts only' } });
      const client = await connect(scene.address, (await scene.contact()).key);
      const { id } = await client.send(textMessage('Never mind'));
      expect((await client.cancel(id)).status.state).toBe('TASK_STATE_CANCELED');
      expect((await client.cancel(id)).status.state).toBe('TASK_STATE_CANCELED');
      expect(await scene.stored()).toMatchObject([{ id, state: 'canceled' }]);
      expect((await client.card()).description).toBe('For contacts only');
    });

    check(`${name} recognises each error`, ['judge tasks'], async (scene) => {
      const client = await connect(scene.address, (await scene.contact()).key);
      const { id } = await client.send(textMessage('Soon done'));
      await scene.answer(id, 'reply', 'Done.');
      expect(await failureOf(client.get('nope'))).toBe('TaskNotFoundError');
      expect(await failureOf(client.subscribe('nope').next())).toBe('TaskNotFoundError');
      expect(await failureOf(client.cancel(id))).toBe('TaskNotCancelableError');
      expect(await failureOf(client.subscribe(id).next())).toBe('UnsupportedOperationError');
      const late = textMessage('More', { taskId: id });
      expect(await failureOf(client.send(late))).toBe('UnsupportedOperationError');
      expect(await failureOf(client.stream(late).next())).toBe('UnsupportedOperationError');
      expect(await failureOf(client.send(textMessage('', { parts: [] })))).toBe('RequestMalformedError');
    });

    check(`${name} reaches the agent by any form of its address, and no other agent`, [], async (scene) => {
      const { address, key } = await scene.contact();
      for (const given of [address, address.slice(0, -1), `${address}.well-known/agent-card.json`])
        await (await connect(given, key)).send(textMessage(given));

      await scene.owner('agents.create', { slug: 'work' });
      const work = await scene.contact('cy', { agent: 'work' });
      // With no last slash, the client drops `work` and finds the default agent's card.
      const astray = await connect(work.address.slice(0, -1), work.key);
      await expect(astray.send(textMessage('For work'))).rejects.toThrow(work.address);
      await (await connect(work.address, work.key)).send(textMessage('For work'));
      expect((await scene.stored()).map((task) => task.agent).toSorted()).toEqual([
        'main',
        'main',
        'main',
        'work',
      ]);
    });
  }
}
