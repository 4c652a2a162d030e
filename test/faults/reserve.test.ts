// A disk of a given size cannot be made without root, so only the count of free space is faked here.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { MB } from '../../src/shared/limits.ts';
import { startTestService } from '../support/service.ts';

const disk = vi.hoisted(() => ({ freeBytes: (): number => 2 ** 40 }));
vi.mock('node:fs', async (original) => ({
  ...(await original<object>()),
  statfsSync: () => ({ bavail: disk.freeBytes(), bsize: 1 }),
}));

test('on a full disk the reserve makes room to delete and revoke, no mail takes that room, and it fills again', async () => {
  const ana = await startTestService();
  const [bo, cy] = [await ana.contact(), await ana.contact('cy')];
  const { id } = await bo.send('Delete me');
  const reserved = () => statSync(join(ana.home, 'reserve')).size;
  await expect.poll(reserved).toBe(8 * MB);

  disk.freeBytes = () => 8 * MB - reserved();
  await ana.call('keys.revoke', { id: cy.keyId });
  expect(reserved()).toBe(5 * MB);
  // Another program takes what was given up.
  disk.freeBytes = () => 5 * MB - reserved();
  await ana.call('tasks.delete', { ids: [id] });
  expect(reserved()).toBe(2 * MB);
  await expect(bo.send('No room')).rejects.toMatchObject({
    status: 503,
    message: expect.stringContaining('disk is full'),
  });

  disk.freeBytes = () => 100 * MB;
  await bo.send('Room again');
  await expect.poll(reserved).toBe(8 * MB);
});
