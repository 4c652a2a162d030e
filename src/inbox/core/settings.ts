import { DEFAULT_SETTINGS, type Settings } from '../../contract/settings.ts';
import type { Store, Transaction } from '../../sqlite/store.ts';
import type { OwnerEvents } from './owner-events.ts';

export interface SettingsStore {
  /** Returns the settings as last committed. */
  get(): Settings;
  set(tx: Transaction, change: Partial<Settings>): void;
  /** Called after the commit. */
  onChange(listener: () => void): void;
  formerHandles(): string[];
}

export function createSettings(store: Store, ownerEvents: OwnerEvents): SettingsStore {
  const listeners: (() => void)[] = [];

  function load(): Settings {
    const rows = store.sql<{ name: string; value: string }>('SELECT name, value FROM settings').all();
    const stored: Partial<Settings> = Object.fromEntries(
      rows.map(({ name, value }) => [name, JSON.parse(value)]),
    );
    return { ...DEFAULT_SETTINGS, ...stored };
  }

  let current = load();

  return {
    get: () => current,
    set(tx, change) {
      if (change.handle !== undefined)
        tx.sql(
          `INSERT OR IGNORE INTO formerHandles (handle) SELECT value ->> '$' FROM settings WHERE name = 'handle'`,
        ).run();
      for (const [name, value] of Object.entries(change))
        if (value !== undefined)
          tx.sql('INSERT OR REPLACE INTO settings (name, value) VALUES (?, ?)').run(
            name,
            JSON.stringify(value),
          );
      tx.afterCommit(() => {
        current = load();
        for (const listener of listeners) listener();
        ownerEvents.changed('settings');
      });
    },
    onChange: (listener) => void listeners.push(listener),
    formerHandles: () =>
      store.sql<string>('SELECT handle FROM formerHandles WHERE handle <> ?').pluck().all(current.handle),
  };
}
