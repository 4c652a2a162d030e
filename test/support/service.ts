import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { onTestFinished, vi } from 'vitest';
import type { CallApi } from '../../src/contract/api.ts';
import { type ServiceOptions, startService } from '../../src/service/service.ts';
import { CLI } from './cli.ts';
import { createTestClock } from './clock.ts';
import { callsTo } from './files.ts';

/** A folder that goes when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'intray-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Retries until `check` stops throwing. */
export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 30_000, interval: 15 });

export function textMessage(text: string, fields = {}) {
  return { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }], ...fields };
}

/** A plain JSON-RPC caller; anonymous with no key. */
export function callerAt(address: string, key?: string) {
  async function rpc(method: string, params: unknown, headers = {}) {
    const response = await fetch(address, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        ...(key && { authorization: `Bearer ${key}` }),
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    });
    return { status: response.status, headers: response.headers, ...(await response.json()) };
  }
  async function result(method: string, params: unknown) {
    const answer = await rpc(method, params);
    if (answer.error)
      throw Object.assign(new Error(answer.error.message), {
        code: answer.error.code,
        status: answer.status,
      });
    return answer.result;
  }
  return {
    address,
    key,
    /** `{ status, headers, result, error }` */
    rpc,
    /** The result; throws the error. */
    result,
    /** Returns the task. `fields` go in the message. */
    send: async (text: string, fields = {}, configuration = {}) =>
      (await result('SendMessage', { message: textMessage(text, fields), configuration })).task,
    get: (id: string) => result('GetTask', { id }),
  };
}

/**
 * The real service in this process, as `ana`, stopped when the test ends. Pass `keep` from `beforeAll`,
 * with a `home`, and stop it yourself. No name resolves unless the test gives a `lookup`.
 */
export async function startTestService({
  keep = false,
  ...given
}: Partial<ServiceOptions> & { keep?: boolean } = {}) {
  const clock = (given.clock as ReturnType<typeof createTestClock>) ?? createTestClock();
  const home = given.home ?? scratchFolder();
  const logged = [];
  const record = (level: string) => (fields: object, message: string) =>
    void logged.push({ level, message, ...fields });
  const options = {
    handle: 'ana',
    cliCommand: { command: process.execPath, args: [CLI] },
    log: { info: record('info'), warn: record('warn'), error: record('error') },
    lookup: (hostname: string) =>
      Promise.reject(Object.assign(new Error(`no such host: ${hostname}`), { code: 'ENOTFOUND' })),
    ...given,
    clock,
    home,
  };
  let service = await startService(options);
  if (!keep) onTestFinished(() => service.stop());
  const call: CallApi = (name, input) => callsTo(service)(name, input);
  const { address } = await call('status.get', {});

  return {
    home,
    clock,
    address,
    logged,
    call,
    get service() {
      return service;
    },
    /** The owner API as a local agent. */
    asAgent:
      (name = 'assistant'): CallApi =>
      (procedure, input) =>
        callsTo(service, { kind: 'agent', name, session: name })(procedure, input),
    /** A new contact with no rate limits, and a caller that holds its key. */
    async contact(name = 'bo', terms = {}) {
      const made = await call('keys.create', { name, sendsPerMinute: 0, readsPerMinute: 0, ...terms });
      return { ...callerAt(made.address, made.key), keyId: made.id, contactId: made.contactId };
    },
    /** Opens the default agent to anonymous callers, with no rate limits. */
    async stranger() {
      await call('agents.set', { agent: 'main', policy: 'open' });
      await call('contacts.set', { id: '@a2a_anonymous', sendsPerMinute: 0, readsPerMinute: 0 });
      return callerAt(address);
    },
    stop: () => service.stop(),
    /** Stops if need be, and starts again on the same folder and port. */
    async restart() {
      await service.stop();
      // `fetch` may not have seen yet that its kept connections are closed. This request uses them up.
      await fetch(address, { signal: AbortSignal.timeout(500) }).catch(() => {});
      service = await startService({ ...options, port: undefined, handle: undefined });
    },
  };
}

/** Stores a setting that the service would refuse now, as one made on another network would be. */
export function storeSetting(home: string, name: string, value: unknown) {
  const db = new Database(join(home, 'inbox.db'));
  db.prepare('REPLACE INTO settings (name, value) VALUES (?, ?)').run(name, JSON.stringify(value));
  db.close();
}
