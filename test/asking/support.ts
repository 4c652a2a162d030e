import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { CLI } from '../support/cli.ts';
import { eventually } from '../support/service.ts';

/** Starts `intray`, and leaves it waiting. */
export function start(home: string, words: string[], { input = '', cwd = home } = {}) {
  const child = spawn(process.execPath, [CLI, ...words], { cwd, env: { ...process.env, INTRAY_HOME: home } });
  onTestFinished(() => void child.kill());
  child.stdin.end(input);
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]).then(
    ([stdout, stderr, [code]]) => ({ stdout, stderr, code }),
  );
  return { child, ended };
}

/** The one local request that waits in the Inbox. */
export function waitingRequest({ call }) {
  return eventually(async () => {
    const local = (await call('tasks.list', { folder: 'waiting' })).items.filter((task) => task.local);
    expect(local).toHaveLength(1);
    return call('tasks.get', { id: local[0].id });
  });
}

export const reaches = ({ call }, id: string, state: string) =>
  eventually(async () => expect((await call('tasks.get', { id })).state).toBe(state));

export const ACCEPT = [{ type: 'accept' as const }];

export const acceptInWindow = ({ service }, id: string, more = {}) =>
  service.call({ kind: 'owner', mayAcceptHooks: true }, 'decisions.decide', {
    id,
    verdicts: ACCEPT,
    ...more,
  });
