import { app } from 'electron';
import { messageOf } from '../shared/errors.ts';
import { type Clock, DAY } from '../shared/clock.ts';

async function checkOnce(feed: string): Promise<void> {
  const { autoUpdater } = (await import('electron-updater')).default;
  autoUpdater.setFeedURL({ provider: 'generic', url: feed });
  await autoUpdater.checkForUpdatesAndNotify();
}

/**
 * Returns the function that names the feed. With one, the packaged app looks once a day, downloads in the
 * background and installs on quitting. With none, the updater is never loaded.
 */
export function createUpdater(clock: Clock): (feed: string | null) => void {
  let followed: string | null = null;
  let cancel: (() => void) | undefined;

  function check(feed: string): void {
    checkOnce(feed).catch((error: unknown) =>
      console.error(`Could not check for updates: ${messageOf(error)}`),
    );
    cancel = clock.after(DAY, () => check(feed));
  }

  return (feed) => {
    if (feed === followed) return;
    followed = feed;
    cancel?.();
    if (feed && app.isPackaged) check(feed);
  };
}
