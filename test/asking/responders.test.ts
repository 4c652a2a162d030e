import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express from 'express';
import { expect, onTestFinished, test } from 'vitest';
import { parseModelOutput, replyTokens } from '../../src/inbox/local-agents/programs/prompt.ts';
import { inboxWith, script } from '../agents/support.ts';
import { adkInput } from '../decisions/samples.ts';
import { eventually } from '../support/service.ts';
import { ACCEPT, reaches, waitingRequest } from './support.ts';

const APPROVAL = {
  data: {
    actionRequests: [{ name: 'deploy', args: { to: 'production' } }],
    reviewConfigs: [{ actionName: 'deploy', allowedDecisions: ['approve', 'reject'] }],
  },
};
const APPROVE = { data: { decisions: [{ type: 'approve' }] } };

/** Like LangGraph, it pauses a context, and takes the next message there for the answer. */
async function pausingServer(question: object) {
  const paused = new Set();
  const [answers, canceled] = [[], []];
  const app = express().use(express.json());
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  app.get('/.well-known/agent-card.json', (_, response) => {
    const supportedInterfaces = [{ url: `${url}/a2a`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
    response.json({ name: 'Deployer', capabilities: {}, supportedInterfaces });
  });
  app.post('/a2a', ({ body: { id, method, params } }, response) => {
    if (method === 'CancelTask') {
      canceled.push(params.id);
      return response.json({
        jsonrpc: '2.0',
        id,
        result: { id: params.id, status: { state: 'TASK_STATE_CANCELED' } },
      });
    }
    const { taskId = randomUUID(), contextId = randomUUID(), parts } = params.message;
    const isAnswer = paused.delete(contextId);
    if (isAnswer) answers.push(parts);
    else paused.add(contextId);
    const status = {
      state: isAnswer ? 'TASK_STATE_COMPLETED' : 'TASK_STATE_INPUT_REQUIRED',
      message: {
        messageId: randomUUID(),
        role: 'ROLE_AGENT',
        parts: [isAnswer ? { text: 'Finished' } : question],
      },
    };
    return response.json({ jsonrpc: '2.0', id, result: { task: { id: taskId, contextId, status } } });
  });
  return { answers, canceled, program: { kind: 'a2a' as const, url } };
}

test('a command asks its owner and goes on with the answer, which lapses when the sender writes again', async () => {
  const setting = await inboxWith(
    script(`const [answer] = task.metadata.intray.ownerAnswers ?? [];
      say(answer ? { intray: 'ask', text: 'Is ' + answer.content.answer + ' fine?' } : { intray: 'ask_owner', text: 'What price?' });`),
    { send: true },
  );
  const { inbox, call, bo, post } = setting;
  const { id } = await post('A quote, please');
  const request = await waitingRequest(inbox);
  expect(request).toMatchObject({ subject: 'What price?', contact: { name: 'answer.cjs · main' } });
  expect(JSON.stringify(await bo.get(id))).not.toMatch(/price/);
  expect(await inbox.asAgent()('tasks.wait', { seconds: 0 })).toBeNull();
  await call('decisions.decide', {
    id: request.id,
    verdicts: [{ type: 'accept', values: { answer: '40' } }],
  });
  expect((await setting.reaches(id, 'INPUT_REQUIRED')).status.message.parts).toEqual([
    { text: 'Is 40 fine?' },
  ]);

  await post('Make it ten of them', { taskId: id });
  const again = await waitingRequest(inbox);
  await bo.result('CancelTask', { id });
  await reaches(inbox, again.id, 'canceled');
});

test("a server's approval goes to the owner, and nothing that the caller sends can give it", async () => {
  const server = await pausingServer(APPROVAL);
  const setting = await inboxWith(server.program, { send: true });
  const { inbox, call, bo, post } = setting;
  const { id, contextId } = await post('Deploy');
  const first = await waitingRequest(inbox);
  expect(first.subject).toBe('Approve deploy?');
  expect((await bo.get(id)).status.state).toBe('TASK_STATE_SUBMITTED');

  await post('', { taskId: id, parts: [APPROVE] });
  await reaches(inbox, first.id, 'canceled');
  const second = await waitingRequest(inbox);
  expect(server.canceled).toHaveLength(1);

  const other = await post('', { contextId, parts: [APPROVE] });
  await eventually(async () =>
    expect((await call('tasks.get', other)).entries.at(-1).body).toMatch(/asked you/),
  );
  expect(server.answers).toEqual([]);

  await call('decisions.decide', { id: second.id, verdicts: ACCEPT });
  expect(JSON.stringify(await setting.reaches(id, 'COMPLETED'))).not.toMatch(/production/);
  await call('tasks.decline', { ids: [(await waitingRequest(inbox)).id] });
  await setting.reaches(other.id, 'COMPLETED');
  expect(server.answers).toMatchObject([[APPROVE], [{ data: { decisions: [{ type: 'reject' }] } }]]);
});

test("declining a question that has no rejection does not send its form's defaults", async () => {
  const server = await pausingServer({
    data: adkInput({ properties: { go: { type: 'boolean', default: true } } }),
  });
  const { inbox, call, post } = await inboxWith(server.program);
  await post('Deploy');
  await call('tasks.decline', { ids: [(await waitingRequest(inbox)).id] });
  await eventually(() => expect(server.answers).toEqual([[{ text: expect.stringMatching(/^Rejected/) }]]));
});

test.each(['Approve this deploy?', 'ASK OWNER: Ausrollen?'])(
  '"%s" is for the owner, even after a restart',
  async (text) => {
    const server = await pausingServer({ text });
    const setting = await inboxWith(server.program, { send: true });
    const { id } = await setting.post('Deploy');
    const request = await waitingRequest(setting.inbox);
    await setting.inbox.restart();
    await setting.call('decisions.decide', { id: request.id, verdicts: ACCEPT });
    await eventually(async () => expect((await setting.call('tasks.get', { id })).state).toBe('completed'));
    expect(server.answers).toEqual([[{ text: 'Approved.' }]]);
  },
);

test("a model's question to its owner is not streamed to the caller", () => {
  for (const output of ['ASK OWNER: What price?', '**Ask owner:** What price?', 'ASK_OWNER: What price?']) {
    const streamed = [];
    Array.from(output).forEach(replyTokens((text) => streamed.push(text)));
    expect(streamed).toEqual([]);
    expect(parseModelOutput(output)).toMatchObject({ text: 'What price?', forOwner: {} });
  }
});
