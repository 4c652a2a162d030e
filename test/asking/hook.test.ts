import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolUseOf } from '../../src/cli/hook/tool-use.ts';
import { scratchFolder, startTestService } from '../support/service.ts';
import { ACCEPT, acceptInWindow, reaches, start, waitingRequest } from './support.ts';

const request = (fields = {}) =>
  JSON.stringify({
    hook_event_name: 'PermissionRequest',
    cwd: '/work/shop',
    tool_name: 'Bash',
    tool_input: { command: 'npm publish' },
    ...fields,
  });
const hook = (home: string, fields = {}) => start(home, ['hook'], { input: request(fields) });
const decisionIn = ({ stdout }) => JSON.parse(stdout).hookSpecificOutput.decision;

test('only the window can allow a tool, whatever the owner’s token tries', async () => {
  const inbox = await startTestService();
  const { ended } = hook(inbox.home);
  const { id, ...task } = await waitingRequest(inbox);
  expect(task).toMatchObject({
    subject: 'Run npm publish',
    local: 'hook',
    contact: { name: 'Claude Code · shop' },
  });

  const { port, ownerToken } = JSON.parse(readFileSync(join(inbox.home, 'service.json'), 'utf8'));
  const data = { decisions: [{ type: 'approve' }] };
  for (const [name, input, code] of [
    ['decisions.decide', { verdicts: ACCEPT, mayAcceptHooks: true }, 'forbidden'],
    ['tasks.answer', { kind: 'reply', data }, 'forbidden'],
    ['tasks.answer', { kind: 'reply', text: 'Yes', decided: { entry: 1, parts: [{ data }] } }, 'forbidden'],
    ['tasks.answer', { kind: 'update', data }, 'forbidden'],
    ['tasks.answer', { kind: 'ask', data, undoable: true }, 'forbidden'],
    ['tasks.acknowledge', { ids: [id] }, 'unsupported_operation'],
    ['drafts.save', { verdicts: ACCEPT }, 'unsupported_operation'],
    ['drafts.save', { data }, 'unsupported_operation'],
  ] as const) {
    const response = await fetch(`http://127.0.0.1:${port}/rpc/${name}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${ownerToken}` },
      body: JSON.stringify({ id, ...input }),
    });
    expect((await response.json()).code, name).toBe(code);
  }
  expect((await start(inbox.home, ['decide', id, '--accept']).ended).stderr).toMatch(
    /only in Intray's window/,
  );

  await acceptInWindow(inbox, id);
  expect(JSON.parse((await ended).stdout)).toEqual({
    hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } },
  });
});

test('a rejection, or a decline that carries an approval, denies the tool', async () => {
  const inbox = await startTestService();
  const first = hook(inbox.home, { turn_id: '1' });
  const task = await waitingRequest(inbox);
  expect(task.contact.name).toBe('Codex · shop');
  await inbox.call('decisions.decide', { id: task.id, verdicts: [{ type: 'reject', reason: 'Not today.' }] });
  expect(decisionIn(await first.ended)).toEqual({ behavior: 'deny', message: 'Not today.' });

  const second = hook(inbox.home);
  const { id } = await waitingRequest(inbox);
  await inbox.call('tasks.answer', { id, kind: 'decline', data: { decisions: [{ type: 'approve' }] } });
  expect(decisionIn(await second.ended).behavior).toBe('deny');
});

test('with no service, bad input, no answer in time, a deletion or a stop, there is no verdict', async () => {
  const none = { stdout: '', code: 0 };
  expect(await hook(scratchFolder()).ended).toMatchObject(none);
  const inbox = await startTestService();
  expect(await start(inbox.home, ['hook'], { input: '{' }).ended).toMatchObject(none);
  expect(await hook(inbox.home, { hook_event_name: 'PreToolUse' }).ended).toMatchObject(none);
  expect(await hook(inbox.home, { tool_name: 'AskUserQuestion' }).ended).toMatchObject(none);
  expect(await hook(inbox.home, { tool_input: { command: 'x'.repeat(300_000) } }).ended).toMatchObject(none);

  for (const end of [
    () => inbox.clock.advance(300_000),
    (id) => inbox.call('tasks.delete', { ids: [id] }),
    () => inbox.restart(),
  ]) {
    const { ended } = hook(inbox.home);
    await end((await waitingRequest(inbox)).id);
    expect(await ended).toMatchObject(none);
  }
  expect((await inbox.call('tasks.list', { folder: 'all' })).items.map(({ state }) => state)).toEqual([
    'canceled',
    'failed',
  ]);
});

test('the card is withdrawn when the hook is killed, even during the undo window', async () => {
  const inbox = await startTestService();
  const { child } = hook(inbox.home);
  const { id } = await waitingRequest(inbox);
  await acceptInWindow(inbox, id, { undoable: true });
  child.kill('SIGKILL');
  await reaches(inbox, id, 'canceled');
});

test('the card is withdrawn when the transcript shows that the host went on', async () => {
  const inbox = await startTestService();
  const path = join(scratchFolder(), 'session.jsonl');
  const add = (block) =>
    appendFileSync(path, `${JSON.stringify({ timestamp: new Date(), message: { content: [block] } })}\n`);
  add({ type: 'tool_use', id: 'a', name: 'Bash' });
  const { ended } = hook(inbox.home, { transcript_path: path });
  const { id } = await waitingRequest(inbox);
  add({ type: 'tool_result', tool_use_id: 'a' });
  await reaches(inbox, id, 'canceled');
  expect((await ended).stdout).toBe('');
});

test.skipIf(process.platform === 'win32')('the pasted command runs, and ends with its host', async () => {
  const inbox = await startTestService();
  const [{ config }] = await inbox.call('hook.configs', {});
  const { command } = JSON.parse(config).hooks.PermissionRequest[0].hooks[0];
  const host = spawn(process.execPath, [
    '-e',
    `child_process.exec(process.argv[1]).stdin.end(process.argv[2])`,
    command,
    request(),
  ]);
  const { id } = await waitingRequest(inbox);
  host.kill('SIGKILL');
  await reaches(inbox, id, 'canceled');
});

test('a change to a file is shown as its difference', async () => {
  const folder = scratchFolder();
  const file_path = join(folder, 'a.txt');
  const shown = async (tool, input) => {
    const use = await toolUseOf(tool, input, folder);
    return [use.subject, use.input];
  };
  expect(await shown('Write', { file_path, content: 'a\n' })).toEqual([
    'Create a.txt',
    { file_path, difference: '@@ -1,0 +1,1 @@\n+a' },
  ]);
  writeFileSync(file_path, 'a\nb\n');
  expect(await shown('Write', { file_path, content: 'a\nc\n' })).toEqual([
    'Overwrite a.txt',
    { file_path, difference: '@@ -1,2 +1,2 @@\n a\n-b\n+c' },
  ]);
  expect(await shown('Edit', { file_path, old_string: 'b', new_string: 'c', replace_all: true })).toEqual([
    'Edit a.txt',
    { file_path, old_string: 'b', new_string: 'c', replace_all: true },
  ]);
  const command = '*** Begin Patch\n*** Delete File: a.txt\n*** End Patch';
  expect(await shown('apply_patch', { command })).toEqual(['Change a.txt', { difference: command }]);
});
