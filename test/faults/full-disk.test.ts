import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { KB, MB } from '../../src/shared/limits.ts';
import { cliJson, runCli, startCli } from '../support/cli.ts';
import { callerAt, scratchFolder, textMessage } from '../support/service.ts';

// Only Linux lets one process cap the files of another, which needs no root and no special disk.
test.runIf(process.platform === 'linux')(
  'when the disk fills, sends are refused by name, reads go on, and nothing acknowledged is lost',
  async () => {
    const home = scratchFolder();
    const service = await startCli(home, ['serve']);
    const { address, key } = await cliJson(home, 'keys', 'create', 'bo', '--sends-per-minute', '0');
    const bo = callerAt(address, key);
    const capFiles = (size) => execFileSync('prlimit', [`--pid=${service.child.pid}`, `--fsize=${size}:`]);
    const sendFile = () =>
      bo.rpc('SendMessage', {
        message: textMessage('', { parts: [{ raw: randomBytes(100 * KB).toString('base64') }] }),
      });

    capFiles(3 * MB);
    const answers = [];
    while (answers.every(({ result }) => result))
      answers.push(...(await Promise.all([sendFile(), sendFile()])));
    const refused = answers.find(({ error }) => error);
    expect(refused).toMatchObject({ status: 503, error: { message: expect.stringMatching(/disk is full/) } });
    expect(refused.headers.get('retry-after')).toBe('60');

    capFiles(1);
    const acknowledged = answers.flatMap(({ result }) => result?.task.id ?? []);
    expect((await bo.get(acknowledged[0])).id).toBe(acknowledged[0]);
    expect((await runCli(home, ['reply', acknowledged[0], '--text', 'Yes'])).stderr).toMatch(/disk is full/);

    capFiles('unlimited');
    acknowledged.push((await sendFile()).result.task.id);
    await service.kill();
    await startCli(home, ['serve']);
    expect((await cliJson(home, 'list', '--limit', '0')).map(({ id }) => id).toSorted()).toEqual(
      acknowledged.toSorted(),
    );
  },
);
