import { Task } from '@a2a-js/sdk';
import { expect } from 'vitest';
import { DAY } from '../../../src/shared/clock.ts';
import { eventually, textMessage } from '../../support/service.ts';
import { http, textOf } from './http.ts';
import type { Check, Scene } from './path.ts';

/** The id of the inbox's only open task, once it is there. */
export const arrival = ({ owner }: Scene) =>
  eventually(async () => (await owner('tasks.list', { folder: 'waiting' })).items[0]!.id);

export function taskChecks(check: Check) {
  check('a repeat is one task for each contact, across a restart and in any form', [], async (scene) => {
    const [bo, cy] = [await scene.contact(), await scene.contact('cy')];
    const message = textMessage('Once', { metadata: { a: 1, b: 2 } });
    const { id, contextId } = (await bo.result('SendMessage', { message })).task;
    await scene.restart();
    const reordered = { ...message, metadata: { b: 2, a: 1 } };
    for (const again of [
      (await bo.result('SendMessage', { message })).task,
      await bo.result('message/send', { message: { ...reordered, role: 'user' } }),
      (await http(`${bo.address}message:send`, { key: bo.key, json: { message } })).json.task,
    ])
      expect(again).toMatchObject({ id, contextId });
    await cy.result('SendMessage', { message });
    await bo.send('New words', { messageId: message.messageId });
    const followUp = { message: textMessage('And this', { taskId: id }) };
    await Promise.all([bo.result('SendMessage', followUp), bo.result('SendMessage', followUp)]);

    expect((await scene.stored()).map((task) => task.contact.name).toSorted()).toEqual(['bo', 'bo', 'cy']);
    expect((await bo.get(id)).history.map(textOf)).toEqual(['Once', 'And this']);
  });

  check('a repeat does not bring back a deleted task', [], async (scene) => {
    const bo = await scene.contact();
    const message = textMessage('Delete me');
    const { id } = (await bo.result('SendMessage', { message })).task;
    await scene.answer(id, 'reply', 'Done.');
    await scene.owner('settings.set', { retentionDays: 1 });
    await scene.advance(2 * DAY);
    await expect.poll(scene.stored).toEqual([]);
    expect((await bo.result('SendMessage', { message })).task.id).toBe(id);
    expect(await scene.stored()).toEqual([]);
  });

  check('a follow-up needs an open task and its context', ['judge tasks'], async (scene) => {
    const bo = await scene.contact();
    const [open, done] = [await bo.send('Open'), await bo.send('Done')];
    await scene.answer(done.id, 'reply', 'Yes.');
    const codeFor = async (fields: object) =>
      (await bo.rpc('SendMessage', { message: textMessage('More', fields) })).error?.code;
    expect(await codeFor({ taskId: 'nope' })).toBe(-32_001);
    expect(await codeFor({ taskId: open.id, contextId: done.contextId })).toBe(-32_602);
    expect(await codeFor({ taskId: done.id })).toBe(-32_004);
    expect(await scene.stored()).toHaveLength(2);
    expect((await bo.get(open.id)).history).toHaveLength(1);
    expect((await bo.get(done.id)).history).toHaveLength(2);
  });

  check('an answer with only a contextId joins the thread, and one reply closes both', [], async (scene) => {
    const bo = await scene.contact();
    const first = await bo.send('Book a table');
    await scene.answer(first.id, 'ask', 'For how many?');
    const second = await bo.send('Four', { contextId: first.contextId });
    expect(second.contextId).toBe(first.contextId);
    expect((await scene.owner('tasks.thread', { id: first.id })).map((task) => task.id)).toEqual([
      first.id,
      second.id,
    ]);

    await scene.answer(second.id, 'reply', 'Booked.', { closeThread: true });
    for (const { id } of [first, second]) expect(textOf((await bo.get(id)).artifacts[0])).toBe('Booked.');
  });

  check('a send that nobody answers says so, and how to collect the reply', [], async (scene) => {
    const { id, status, artifacts } = await (await scene.contact()).send('Anyone there?');
    expect(status.state).toBe('TASK_STATE_SUBMITTED');
    expect(textOf(status.message)).toMatch(/nobody has answered.*not the reply.*GetTask/);
    expect(textOf(status.message)).toContain(id);
    expect(artifacts).toBeUndefined();
  });

  check("a blocking send waits for the contact's time, and no other send does", ['wait'], async (scene) => {
    const bo = await scene.contact('bo', { waitSeconds: 240 });
    const waiting = bo.send('Quick one');
    await scene.answer(await arrival(scene), 'reply', 'Quick reply');
    expect(textOf((await waiting).artifacts[0])).toBe('Quick reply');

    const unanswered = await bo.send('No hurry', {}, { returnImmediately: true });
    expect(unanswered.status.state).toBe('TASK_STATE_SUBMITTED');
    await scene.owner('contacts.set', { id: 'bo', waitSeconds: 0.05 });
    expect((await bo.send('Brief wait')).status.state).toBe('TASK_STATE_SUBMITTED');
  });

  check("each state has words that stand alone, in the specification's fields only", [], async (scene) => {
    const bo = await scene.contact();
    const [worked, declined, filed, canceled, expired] = await Promise.all(
      ['a', 'b', 'c', 'd', 'e'].map(async (text) => (await bo.send(text)).id),
    );
    await scene.answer(declined, 'decline', 'Not my field.');
    await scene.answer(filed, 'reply', '', { files: [{ name: 'sum.txt', base64: 'NDI=' }] });
    await bo.result('CancelTask', { id: canceled });
    await scene.advance(20 * DAY);
    await scene.answer(worked, 'update', 'Halfway.');
    async function expectStatus(id: string, state: string, words: RegExp) {
      const task = await bo.get(id);
      expect([task.status.state, textOf(task.status.message)]).toEqual([state, expect.stringMatching(words)]);
      expect(Task.toJSON(Task.fromJSON(task))).toEqual(task);
      expect('artifacts' in task).toBe(id === filed);
    }
    await expectStatus(worked, 'TASK_STATE_WORKING', /^Halfway\.$/);
    if (scene.can('judge tasks')) {
      await expectStatus(declined, 'TASK_STATE_REJECTED', /declined: Not my field\./);
      await expectStatus(filed, 'TASK_STATE_COMPLETED', /sum\.txt/);
      await expectStatus(canceled, 'TASK_STATE_CANCELED', /canceled/);
    }
    await scene.advance(11 * DAY);
    await expect.poll(async () => (await scene.owner('tasks.get', { id: expired })).state).toBe('failed');
    await expectStatus(expired, 'TASK_STATE_FAILED', /nobody answered it for 30 days/);
  });

  check("a reply's files and links say what they are", [], async (scene) => {
    const bo = await scene.contact();
    const { id } = await bo.send('The report, please');
    const links = ['https://files.example/Q1 report.PDF?v=2', 'https://files.example/json'];
    await scene.answer(id, 'reply', '', { files: [{ name: 'sum.csv', base64: 'NDI=' }], links });
    expect((await bo.get(id)).artifacts[0].parts).toEqual([
      { raw: 'NDI=', filename: 'sum.csv', mediaType: 'text/csv' },
      {
        url: 'https://files.example/Q1%20report.PDF?v=2',
        filename: 'Q1 report.PDF',
        mediaType: 'application/pdf',
      },
      { url: 'https://files.example/json' },
    ]);
  });

  check('a task in Requests reads as submitted', [], async (scene) => {
    const bo = await scene.contact('bo', { screened: true });
    const { id, status } = await bo.send('May I?');
    expect(await scene.stored()).toMatchObject([{ id, bucket: 'requests' }]);
    expect((await bo.get(id)).status).toMatchObject({
      state: 'TASK_STATE_SUBMITTED',
      message: status.message,
    });
  });
}
