import { app, nativeTheme, powerMonitor, session } from 'electron';
import type { ProcedureName } from '../contract/api.ts';
import type { Settings } from '../contract/settings.ts';
import { systemClock } from '../shared/clock.ts';
import { setSystemProxy } from '../shared/http/proxy-settings.ts';
import { type Announcement, createAnnouncer, describeRequests } from './announcer.ts';
import { addContextMenu, setMenu } from './menu.ts';
import { createNotifier } from './notifications.ts';
import { callDesktop, isDesktopName } from './procedures.ts';
import { hostService, type ServiceHost } from './service-host.ts';
import { createTray } from './tray.ts';
import { createUpdater } from './updates.ts';
import type { InboxWindow } from './window.ts';
import { fileAddress } from '../contract/desktop.ts';
import { findFile } from './file-transfers.ts';
import { servePictures } from './page-protocol.ts';

interface Desktop {
  call(name: string, input: unknown): Promise<unknown>;
  wake(): void;
  addTrayAndMenu: () => Promise<void>;
}

function countInTray(host: ServiceHost, window: InboxWindow): Promise<void> {
  const showCount = createTray(window);
  const update = async (): Promise<void> => showCount((await host.call('tasks.counts', {})).waiting);
  host.listen((event) => {
    if (event.type === 'changed' && event.topics.includes('tasks')) update().catch(console.error);
  });
  return update();
}

/** Starts the service, and joins it to the window, notifications and the machine's power. */
export async function startDesktop(window: InboxWindow): Promise<Desktop> {
  setSystemProxy((url) => session.defaultSession.resolveProxy(url));
  const host = await hostService();
  app.on('will-quit', (event) => {
    event.preventDefault();
    void host.stop().finally(() => app.exit());
  });
  powerMonitor.on('suspend', host.suspend);
  powerMonitor.on('resume', host.wake);

  servePictures(async (address) => host.readFile(await findFile(host, fileAddress.parse(address))));

  const followFeed = createUpdater(systemClock);
  async function applySettings(): Promise<Settings> {
    const latest = await host.call('settings.get', {});
    nativeTheme.themeSource = latest.theme;
    followFeed(latest.updateFeed);
    return latest;
  }
  let settings = await applySettings();

  const notify = createNotifier(window);
  function show(announcement: Announcement): void {
    if (settings.notifications && !window.native?.isFocused()) notify(announcement);
  }
  const announce = createAnnouncer(systemClock, show);
  const announceQuietly = createAnnouncer(systemClock, (announcement) =>
    show({ ...announcement, isSilent: true }),
  );

  host.listen((event) => {
    window.send(event);
    if (event.type === 'arrived') announce(event);
    if (event.type === 'arrived-quietly') announceQuietly(event);
    if (event.type === 'requests-waiting' && settings.notifications) notify(describeRequests(event.count));
    if (event.type === 'changed' && event.topics.includes('settings'))
      applySettings().then((next) => (settings = next), console.error);
  });
  if (window.native) addContextMenu(window.native);
  app.on('browser-window-created', (_, native) => addContextMenu(native));

  return {
    // The service checks the name and the input itself.
    call: (name, input) =>
      isDesktopName(name)
        ? callDesktop({ host, window }, name, input)
        : host.call(name as ProcedureName, input as never),
    wake: host.wake,
    async addTrayAndMenu() {
      setMenu(window, []);
      await countInTray(host, window);
    },
  };
}
