import { splitQuietHours } from '../../contract/quiet-hours.ts';
import { type Clock, MINUTE } from '../../shared/clock.ts';
import type { Lifecycle } from './lifecycle.ts';
import type { SettingsStore } from './settings.ts';

/** More notifications than this are not worth counting. */
const MOST_DEFERRED = 1000;

export interface QuietHours {
  /** Whether the owner must not be disturbed now. It is cheap enough to call for every message. */
  isQuiet(): boolean;
  /**
   * Runs once the quiet hours are over, unless Intray stops first. It replaces what was deferred under this key.
   * Returns false if too much is deferred already.
   */
  defer(key: string | number, run: () => void): boolean;
}

function isWithin(setting: string, at: number): boolean {
  const { from, to, timeZone } = splitQuietHours(setting);
  // Node reads the system's zone again only when this variable is touched, and a laptop travels.
  if (!timeZone && process.env.TZ === undefined) delete process.env.TZ;
  const time = new Date(at).toLocaleTimeString('en-GB', { timeZone, timeStyle: 'short', hourCycle: 'h23' });
  return from < to ? from <= time && time < to : from <= time || time < to;
}

export function createQuietHours(clock: Clock, lifecycle: Lifecycle, settings: SettingsStore): QuietHours {
  const deferred = new Map<string | number, () => void>();
  let known = { setting: '', minute: NaN, isQuiet: false };

  function isQuiet(): boolean {
    const setting = settings.get().quietHours;
    if (setting === null) return false;
    const minute = Math.floor(clock.now() / MINUTE);
    if (known.minute !== minute || known.setting !== setting)
      known = { setting, minute, isQuiet: isWithin(setting, minute * MINUTE) };
    return known.isQuiet;
  }

  // The end is looked for each minute, since summer time or a change of zone may move it.
  const nextMinute = (): number => (Math.floor(clock.now() / MINUTE) + 1) * MINUTE;
  const job = lifecycle.schedule('quiet hours', async () => {
    if (deferred.size === 0) return null;
    if (isQuiet()) return nextMinute();
    const due = [...deferred.values()];
    deferred.clear();
    for (const run of due) run();
    return null;
  });
  settings.onChange(() => job.runBy(0));

  return {
    isQuiet,
    defer(key, run) {
      if (deferred.delete(key) || deferred.size < MOST_DEFERRED) deferred.set(key, run);
      job.runBy(nextMinute());
      return deferred.has(key);
    },
  };
}
