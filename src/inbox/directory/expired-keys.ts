// Records that a key has expired, so that no clock which is set back lets it in again.
import type { Transaction } from '../../sqlite/store.ts';
import type { DirectoryCore } from './directory.ts';

export function markExpired(tx: Transaction, { directory }: DirectoryCore, keyId: string): void {
  tx.sql('UPDATE keys SET hasExpired = 1 WHERE id = ?').run(keyId);
  directory.touch(tx);
}

/** A jump ahead must not end a key for good, so the relay's clock or the steady clock has to agree first. */
export function startExpiringKeys(core: DirectoryCore): void {
  const { store, steadyClock, lifecycle, gate, directory } = core;
  const expiring = store.sql<{ id: string; expiresAt: number }>(
    'SELECT id, expiresAt FROM keys WHERE expiresAt NOT NULL AND revokedAt IS NULL AND NOT hasExpired ORDER BY expiresAt',
  );

  const job = lifecycle.schedule('expired keys', async (now) => {
    const first = expiring.get();
    if (!first || first.expiresAt > now) return first?.expiresAt ?? null;
    const relayNow = await gate
      .link()
      ?.time()
      .catch(() => 0);
    const agreed = Math.min(now, Math.max(steadyClock.now(), relayNow ?? 0));
    if (first.expiresAt > agreed) return now + first.expiresAt - agreed;
    await store.write((tx) => {
      for (const { id, expiresAt } of expiring.all()) if (expiresAt <= agreed) markExpired(tx, core, id);
    });
    return now;
  });
  const runNow = (): void => job.runBy(0);
  steadyClock.onLeap(runNow);
  gate.onChange(runNow);
  directory.onChange(runNow);
}
