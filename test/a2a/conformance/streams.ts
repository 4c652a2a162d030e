import { expect } from 'vitest';
import { LIMITS } from '../../../src/shared/limits.ts';
import { eventually, textMessage } from '../../support/service.ts';
import { legacyMessage } from './envelope.ts';
import { envelope, gist, openStream, subscribe, textOf } from './http.ts';
import type { Check } from './path.ts';

export function streamChecks(check: Check) {
  check('every subscriber gets each update in order, up to a question', ['follow'], async (scene) => {
    const bo = await scene.contact();
    const { address, key } = bo;
    const sending = await openStream(`${address}message:stream`, {
      key,
      json: { message: textMessage('Go') },
    });
    const { id } = (await sending.next()).task;
    expect(sending.headers.get('content-type')).toBe('text/event-stream');
    const others = [await subscribe(bo, id), await openStream(`${address}tasks/${id}:subscribe`, { key })];
    const quitter = await subscribe(bo, id);
    for (const stream of [...others, quitter]) expect(gist(await stream.next())).toBe('task SUBMITTED');
    quitter.drop();

    await scene.answer(id, 'update', 'One');
    await scene.answer(id, 'update', 'Two');
    await scene.answer(id, 'ask', 'Three?');
    for (const stream of [sending, ...others]) {
      const events = await stream.rest();
      expect(events.map(gist)).toEqual(['status WORKING', 'status WORKING', 'status INPUT_REQUIRED']);
      expect(events.map((event) => textOf(event.statusUpdate.status.message))).toEqual([
        'One',
        'Two',
        'Three?',
      ]);
    }
  });

  check('0.3 marks only the last event as final', ['follow'], async (scene) => {
    const { address, key } = await scene.contact();
    const stream = await openStream(address, {
      key,
      json: envelope('message/stream', { message: legacyMessage('Go') }),
    });
    const { id } = await stream.next();
    await scene.answer(id, 'update', 'Soon');
    await scene.answer(id, 'reply', 'Done.');
    expect(await stream.rest()).toMatchObject([
      { kind: 'status-update', taskId: id, final: false, status: { state: 'working' } },
      { kind: 'artifact-update', lastChunk: true, artifact: { parts: [{ kind: 'text', text: 'Done.' }] } },
      { kind: 'status-update', final: true, status: { state: 'completed' } },
    ]);
  });

  check('after a question and a restart, the stored task comes first', [], async (scene) => {
    const bo = await scene.contact();
    const { id } = await bo.send('Book a table');
    await scene.answer(id, 'ask', 'For how many?');
    await scene.restart();
    const stream = await subscribe(bo, id);
    const first = await stream.next();
    expect(gist(first)).toBe('task INPUT_REQUIRED');
    expect(first.task.history.map(textOf)).toEqual(['Book a table', 'For how many?']);

    await bo.send('Four', { taskId: id });
    await scene.answer(id, 'reply', 'Booked.');
    expect((await stream.rest()).map(gist).slice(-2)).toEqual(['artifact Booked.', 'status COMPLETED']);
  });

  check('an idle stream gets comments, and a cancel ends it', ['follow'], async (scene) => {
    const bo = await scene.contact();
    const { id } = await bo.send('Quiet');
    const stream = await subscribe(bo, id);
    await stream.next();
    await scene.advance(LIMITS.streamHeartbeatMs);
    expect(await stream.frame()).toMatch(/^:/);
    await bo.result('CancelTask', { id });
    expect((await stream.rest()).map(gist)).toEqual(['status CANCELED']);
  });

  check('a key has only so many streams, and a dropped one frees its place', ['follow'], async (scene) => {
    const [bo, cy] = [await scene.contact(), await scene.contact('cy')];
    const { id } = await bo.send('Popular');
    const streams = await Promise.all(
      Array.from({ length: LIMITS.streamsPerKey + 3 }, () => subscribe(bo, id)),
    );
    const open = streams.filter((stream) => stream.status === 200);
    expect(open).toHaveLength(LIMITS.streamsPerKey);
    expect(await bo.rpc('SendStreamingMessage', { message: textMessage('One too many') })).toMatchObject({
      status: 429,
      error: { message: expect.stringContaining(`${LIMITS.streamsPerKey} open streams`) },
    });
    expect(await scene.stored()).toHaveLength(1);
    expect((await subscribe(cy, (await cy.send('Mine')).id)).status).toBe(200);

    open[0]!.drop();
    await eventually(async () => expect((await subscribe(bo, id)).status).toBe(200));
  });
}
