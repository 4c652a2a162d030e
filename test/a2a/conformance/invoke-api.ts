import { expect } from 'vitest';
import { LIMITS } from '../../../src/shared/limits.ts';
import { eventually } from '../../support/service.ts';
import { http } from './http.ts';
import type { Check } from './path.ts';
import { arrival } from './tasks.ts';

export function gatewayChecks(check: Check) {
  check('invoke returns the reply, in a context that carries on', ['wait'], async (scene) => {
    const { address, key } = await scene.contact();
    const first = http(`${address}v1/invoke`, { key, json: { message: 'Book a table' } });
    await scene.answer(await arrival(scene), 'ask', 'For how many?');
    const { status, json: asked } = await first;
    expect([status, asked]).toMatchObject([200, { reply: 'For how many?', state: 'input-required' }]);

    const second = http(`${address}v1/invoke`, {
      key,
      json: { message: 'Four', context_id: asked.context_id },
    });
    const id = await arrival(scene);
    await scene.answer(id, 'reply', 'Booked.');
    expect((await second).json).toEqual({
      reply: 'Booked.',
      context_id: asked.context_id,
      task_id: id,
      state: 'completed',
    });
  });

  check('an unanswered invoke gets 202, and its task stays', [], async (scene) => {
    const { address, key } = await scene.contact();
    let answer: Awaited<ReturnType<typeof http>> | undefined;
    const invoking = http(`${address}v1/invoke`, { key, json: { message: 'Anyone?' } }).then(
      (got) => (answer = got),
    );
    if (scene.can('wait')) {
      await arrival(scene);
      await eventually(async () => {
        await scene.advance(LIMITS.invokeWaitMs);
        expect(answer).toBeDefined();
      });
    }
    const { status, json } = await invoking;
    expect([status, json.reply]).toEqual([202, undefined]);
    expect(json.message).toContain(`tasks/${json.task_id}`);
    await scene.answer(json.task_id, 'reply', 'Yes.');
    expect((await http(`${address}tasks/${json.task_id}`, { key })).json.artifacts[0].parts).toEqual([
      { text: 'Yes.' },
    ]);
  });

  check('an uploaded file can be attached by its own contact alone', ['upload', 'wait'], async (scene) => {
    const bo = await scene.contact();
    const { address, key } = bo;
    const form = new FormData();
    form.set('file', new File(['a,b\r\n'], 'Übersicht.csv', { type: 'text/csv' }));
    const png = { key, body: new Uint8Array([0, 255]), headers: { 'content-type': 'image/png' } };
    const attachments = [
      (await http(`${address}v1/files`, { key, body: form })).json,
      (await http(`${address}v1/files?filename=dot.png`, png)).json,
    ];
    const json = { message: 'See these', attachments };
    const stolen = await http(`${address}v1/invoke`, { key: (await scene.contact('cy')).key, json });
    expect(stolen).toMatchObject({ status: 400, json: { error: { field: 'attachments[0].file_id' } } });

    const invoking = http(`${address}v1/invoke`, { key, json });
    await scene.answer(await arrival(scene), 'reply', 'Seen.');
    expect((await bo.get((await invoking).json.task_id)).history[0].parts).toEqual([
      { text: 'See these' },
      { raw: btoa('a,b\r\n'), filename: 'Übersicht.csv', mediaType: 'text/csv' },
      { raw: 'AP8=', filename: 'dot.png', mediaType: 'image/png' },
    ]);
  });

  check(
    'a large form is stored as it comes, and a faulty one is refused',
    ['upload', 'wait'],
    async (scene) => {
      const bo = await scene.contact();
      const { address, key } = bo;
      const bytes = Buffer.alloc(700_001, '\r\n--x');
      const form = new FormData();
      form.set('note', 'Not a file');
      form.set('file', new File([bytes], '12" plan.bin'));
      const whole = new Response(form);
      const headers = { 'content-type': whole.headers.get('content-type')! };
      const sent = await whole.bytes();
      const attachments = [(await http(`${address}v1/files`, { key, headers, body: sent })).json];
      form.set('another', new File([bytes], 'b.bin'));
      for (const faulty of [
        { body: form },
        { headers, body: sent.slice(0, -500) },
        { headers, body: sent.slice(0, 500) },
      ])
        expect((await http(`${address}v1/files`, { key, ...faulty })).json.error.field).toBe('file');

      const invoking = http(`${address}v1/invoke`, { key, json: { message: 'See this', attachments } });
      await scene.answer(await arrival(scene), 'reply', 'Seen.');
      const { raw, filename } = (await bo.get((await invoking).json.task_id)).history[0].parts[1];
      expect([filename, raw === bytes.toString('base64')]).toEqual(['12" plan.bin', true]);
    },
  );

  check('a bad invoke or upload names its cause', [], async (scene) => {
    const { address, key } = await scene.contact();
    for (const json of [{}, { message: ' ' }, { message: { text: 'Hello' } }])
      expect(await http(`${address}v1/invoke`, { key, json })).toMatchObject({
        status: 400,
        json: { error: { code: 'invalid_params', field: 'message' } },
      });
    expect((await http(`${address}v1/files`, { key, body: new FormData() })).json.error.field).toBe('file');
    await scene.stranger();
    expect((await http(`${address}v1/files`, { body: 'bytes' })).status).toBe(401);
    expect(await scene.stored()).toEqual([]);
  });
}
