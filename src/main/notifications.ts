import { app, Notification } from 'electron';
import type { Announcement } from './announcer.ts';
import { appFile } from './paths.ts';
import type { InboxWindow } from './window.ts';

const REMEMBERED = 20;

/** Linux desktops read a body as markup, links and images included. */
function asPlainText(body: string): string {
  if (process.platform !== 'linux') return body;
  return body.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

export function createNotifier(window: InboxWindow): (announcement: Announcement) => void {
  // A notification that is garbage-collected no longer hears its click.
  const shown: Notification[] = [];
  app.on('browser-window-focus', () => shown.splice(0).forEach((notification) => notification.close()));
  return ({ title, body, taskId, isSilent }) => {
    const notification = new Notification({
      title,
      ...(isSilent && { silent: true, urgency: 'low' }),
      body: asPlainText(body),
      ...(process.platform === 'linux' && { icon: appFile('resources/window.png') }),
    });
    notification.on('click', () =>
      window.showAndSend(
        taskId === null ? { type: 'command', id: 'go.requests' } : { type: 'open-task', id: taskId },
      ),
    );
    notification.show();
    if (shown.push(notification) > REMEMBERED) shown.shift()?.close();
  };
}
