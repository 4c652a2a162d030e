// Which requests the listener for devices takes at all, and the cookie that belongs to each of its origins.
import type { IncomingMessage } from 'node:http';
import { DAY, SECOND } from '../../shared/clock.ts';

/** The longest that browsers allow. Each visit starts it again. */
const COOKIE_SECONDS = (400 * DAY) / SECOND;

/** The origin that the request's Host names. Any other name may be a site that has pointed its DNS at this computer. */
export function originOf({ headers }: IncomingMessage, port: number, webUrl: string | null): URL | undefined {
  return [webUrl, `http://127.0.0.1:${port}`, `http://localhost:${port}`]
    .flatMap((origin) => (origin ? new URL(origin) : []))
    .find(({ protocol, href }) => URL.parse(`${protocol}//${headers.host ?? ''}`)?.href === href);
}

/** Another site may link to the page, and nothing more. A browser sends no Origin with an image or a script. */
export function isFromAnotherOrigin({ headers, url = '' }: IncomingMessage, own: URL): boolean {
  if (headers.origin !== undefined) return headers.origin !== own.origin;
  const opensPage = headers['sec-fetch-mode'] === 'navigate' && /^\/(?:\?|$)/.test(url);
  return !opensPage && /^(?:same|cross)-site$/.test(headers['sec-fetch-site'] ?? '');
}

/** Cookies ignore ports, so the name holds one. Two inboxes on one host then keep their own. */
const cookieName = ({ protocol, port }: URL): string =>
  protocol === 'https:' ? `__Host-intray${port}` : `intray${port}`;

export function cookieHalfOf({ headers }: IncomingMessage, origin: URL): string {
  return new RegExp(`(?:^|; *)${cookieName(origin)}=([\\w-]+)`).exec(headers.cookie ?? '')?.[1] ?? '';
}

export function cookieFor(cookieHalf: string, origin: URL): string {
  const secure = origin.protocol === 'https:' ? '; Secure' : '';
  return `${cookieName(origin)}=${cookieHalf}; Path=/; Max-Age=${COOKIE_SECONDS}; HttpOnly; SameSite=Strict${secure}`;
}
