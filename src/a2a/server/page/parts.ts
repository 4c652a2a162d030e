// What an address's page shares with a relay's front page.
import { type Html, markup } from './html.ts';

export const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="#4353d9"/><path d="M6 17h6l2 3h4l2-3h6v5a3 3 0 0 1-3 3H9a3 3 0 0 1-3-3z" fill="#fff"/></svg>',
)}`;

export function notice(title: string | undefined, text: string | undefined): Html {
  return markup`<section class="notice"><h2>${title}</h2><p dir="auto">${text}</p></section>`;
}

export const copyable = (what: string, text: string): Html =>
  markup`<div class="copyable"><pre>${text}</pre><button type="button" data-copy aria-label="Copy the ${what}">Copy</button></div>`;
