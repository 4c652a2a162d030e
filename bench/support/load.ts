import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { headersFor, scratch, type Target } from './servers.ts';
import { prose, seeded } from './text.ts';

export interface Load {
  requests: number;
  seconds: number;
  perSecond: number;
  p50Ms: number;
  p99Ms: number;
  /** Answers that lack the expected text. */
  wrong: number;
}

/** Writes request bodies for `applyLoad`, and returns their file. */
export function bodiesFile(bodies: unknown[]): string {
  const path = join(scratch(), 'bodies');
  writeFileSync(path, bodies.map((body) => JSON.stringify(body)).join('\n'));
  return path;
}

export const rpcBody = (method: string, params: unknown): object => ({
  jsonrpc: '2.0',
  id: 1,
  method,
  params,
});

let sends: string | undefined;

/** SendMessage calls with 300 bytes of text: 20,000 different texts, and a new `messageId` each time. */
export function sendBodies(): string {
  const random = seeded(1);
  return (sends ??= bodiesFile(
    Array.from({ length: 20_000 }, () =>
      rpcBody('SendMessage', {
        message: { messageId: '@ID@', role: 'ROLE_USER', parts: [{ text: prose(random) }] },
      }),
    ),
  ));
}

/** Runs wrk. Unless `refusalsExpected`, one answer that is not a task fails the benchmark. */
export async function applyLoad(
  target: Target,
  {
    bodies = sendBodies(),
    connections = 64,
    seconds = 5,
    expected = 'TASK_STATE_',
    refusalsExpected = false,
  } = {},
): Promise<Load> {
  const { stdout } = await promisify(execFile)('wrk', [
    ...`-t1 -c${connections} -d${seconds}s --timeout 30s -s`.split(' '),
    join(import.meta.dirname, 'load.lua'),
    ...Object.entries(headersFor(target)).flatMap(([name, value]) => ['-H', `${name}: ${value}`]),
    target.address,
    '--',
    bodies,
    randomUUID().slice(0, 24),
    expected,
  ]);
  const result = JSON.parse(stdout.slice(stdout.indexOf('{"requests"')));
  if (!refusalsExpected && result.wrong + result.broken > 0)
    throw new Error(
      `${result.wrong} wrong answers and ${result.broken} socket errors from ${target.address}`,
    );
  return { ...result, perSecond: result.requests / result.seconds };
}
