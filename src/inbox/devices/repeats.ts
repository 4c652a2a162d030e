// Gives a call that a device repeats, because the answer was lost on the way, the result of its first try.
import type { DeviceActor } from '../../contract/api.ts';
import { HOUR } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { readJson } from '../../shared/json.ts';
import type { Core } from '../core/core.ts';

/** A page repeats a call for 10 minutes. */
const KEPT_MS = HOUR;

type RunOnce = (device: DeviceActor, name: string, run: () => unknown) => unknown;

export function createRunOnce({ store, steadyClock, log }: Core): RunOnce {
  const running = new Map<string, Promise<unknown>>();

  /** The call is on disk before it can take effect, so no crash lets it run twice. */
  async function runAndRecord(deviceId: string, key: string, run: () => unknown): Promise<unknown> {
    await store.write((tx) => {
      const now = steadyClock.now();
      tx.sql('DELETE FROM deviceCalls WHERE at < ?').run(now - KEPT_MS);
      tx.sql('INSERT INTO deviceCalls (key, deviceId, at) SELECT ?, id, ? FROM devices WHERE id = ?').run(
        key,
        now,
        deviceId,
      );
    });
    const record = (sql: string, ...values: string[]): Promise<unknown> =>
      store
        .write((tx) => tx.sql(sql).run(...values))
        .catch((error: unknown) => log.warn({ err: error }, "the outcome of a device's call was not stored"));
    try {
      const result = await run();
      await record('UPDATE deviceCalls SET result = ? WHERE key = ?', JSON.stringify(result ?? null), key);
      return result;
    } catch (error) {
      // A call that was refused may be tried again.
      await record('DELETE FROM deviceCalls WHERE key = ?', key);
      throw error;
    }
  }

  return ({ id, idempotencyKey }, name, run) => {
    if (idempotencyKey === undefined) return run();
    const key = `${id} ${name} ${idempotencyKey}`;
    if (running.has(key)) return running.get(key);
    const stored = store.sql<string | null>('SELECT result FROM deviceCalls WHERE key = ?').pluck().get(key);
    if (stored === null)
      throw new IntrayError(
        'outcome_unknown',
        'Your last action reached the inbox, and was not repeated. See whether it took effect before you do it again.',
      );
    if (stored !== undefined) return readJson(stored);
    const result = runAndRecord(id, key, run).finally(() => running.delete(key));
    running.set(key, result);
    return result;
  };
}
