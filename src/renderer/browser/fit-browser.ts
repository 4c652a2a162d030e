// What a browser needs and the app's window does not.
import { SECOND } from '../../shared/clock.ts';
import type { Connection } from './connection.ts';
import offlineWorker from './offline.worker.ts?worker&url';

function addToHead(tag: 'link' | 'meta', attributes: Record<string, string>): void {
  const element = document.head.appendChild(document.createElement(tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

/** Safari lays its keyboard over the page, so the page has to fit itself into what is left. */
function fitAboveKeyboard(viewport: VisualViewport): void {
  const { style } = document.documentElement;
  function fit(): void {
    const isZoomed = viewport.scale > 1.01;
    style.setProperty('--visible-height', isZoomed ? null : `${viewport.height}px`);
    style.setProperty('--visible-top', isZoomed ? null : `${viewport.offsetTop}px`);
  }
  viewport.addEventListener('scroll', fit);
  viewport.addEventListener('resize', () => {
    fit();
    if (document.activeElement?.matches('input, textarea'))
      document.activeElement.scrollIntoView({ block: 'nearest' });
  });
}

/** A browser never fetches a module again once it has failed, as it does on a dropped connection or after an upgrade. */
function reloadIfCodeIsMissing(connection: Connection): void {
  window.addEventListener('vite:preloadError', () => {
    // A module that can never load must not make the page reload for ever.
    if (Date.now() - Number(sessionStorage.getItem('reloadedAt')) < 10 * SECOND) return;
    void connection.whenConnected().then(() => {
      sessionStorage.setItem('reloadedAt', String(Date.now()));
      location.reload();
    });
  });
}

export function fitBrowser(connection: Connection): void {
  addToHead('link', { rel: 'manifest', href: '/manifest.webmanifest' });
  addToHead('link', { rel: 'icon', href: '/icon-192.png' });
  addToHead('link', { rel: 'apple-touch-icon', href: '/icon-maskable.png' });
  addToHead('meta', { name: 'theme-color', media: '(prefers-color-scheme: light)', content: '#ffffff' });
  addToHead('meta', { name: 'theme-color', media: '(prefers-color-scheme: dark)', content: '#18191d' });
  if (window.visualViewport) fitAboveKeyboard(window.visualViewport);
  reloadIfCodeIsMissing(connection);
  // Safari has no idle callbacks.
  window.requestIdleCallback ??= (run) => window.setTimeout(run, 50);
  window.cancelIdleCallback ??= (timer) => window.clearTimeout(timer);
  // Without the worker, as in a private tab, a reload while out of reach shows the browser's own page.
  navigator.serviceWorker?.register(offlineWorker, { scope: '/' }).catch(() => {});
}
