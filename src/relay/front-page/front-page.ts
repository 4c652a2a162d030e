// What a browser shows at a relay's own address, and at an invitation's link.
import { pageHeaders } from '../../a2a/server/page/headers.ts';
import { Html, markup } from '../../a2a/server/page/html.ts';
import style from '../../a2a/server/page/page.css?bundled';
import { copyable, ICON } from '../../a2a/server/page/parts.ts';
import type { RelayContext } from '../context.ts';
// oxlint-disable-next-line import/default -- The build makes the module's text its default export.
import script from './browser.ts?bundled';

export interface Operator {
  name?: string | undefined;
  /** An email address, a web address, or any words. */
  contact?: string | undefined;
}

export type Addresses = Pick<RelayContext, 'publicUrl' | 'baseUrlOf'>;

function contactLink(contact: string): Html {
  const href = /^https?:\/\/\S+$/i.test(contact)
    ? contact
    : /^[^\s@:]+@[^\s@]+$/.test(contact) && `mailto:${contact}`;
  return href ? markup`<a href="${href}" rel="noreferrer">${contact}</a>` : markup`<bdi>${contact}</bdi>`;
}

function whoRunsIt({ name, contact }: Operator, host: string): Html {
  const who = name
    ? markup`<strong><bdi>${name}</bdi></strong>`
    : markup`Whoever controls ${host}. They have not given a name here.`;
  return markup`<section class="notice"><h2>Who runs it</h2><p>${who}${contact && markup`<br>${contactLink(contact)}`}</p></section>`;
}

const INVITED = markup`<section id="invited" class="panel" hidden>
<div><h2>You are invited to join</h2>
<p>Open Intray on your computer, go to <strong>Settings › Address and relay</strong>, and paste this link.</p>
${copyable('invitation link', '')}
<details><summary>From a terminal</summary>${copyable('command', '')}</details></div>
<p class="muted">Anyone who has the link can use it. Opening it here has not used it, and your browser has not sent its secret part anywhere.</p>
</section>`;

const UNINVITED = markup`<section id="uninvited" class="notice"><h2>How to join</h2>
<p>Ask whoever runs this relay for an invitation, which is one link. Open Intray on your computer, go to
<strong>Settings › Address and relay</strong>, and paste it.</p>
<noscript><p>If you came here by such a link, copy it from the address bar.</p></noscript></section>`;

const WHAT_IT_SEES = markup`<section class="front"><h2>What it can see</h2><ul class="skills">
<li><h3>Mail as it passes</h3><p>HTTPS ends here, so its operator could read messages and keys in passing, and answer in your name. Join only if you trust them.</p></li>
<li><h3>Not the mail that it stores</h3><p>Held mail and replies are encrypted. A copy of its disk or logs shows no message, file or key.</p></li>
<li><h3>Who is here, and how busy</h3><p>It sees handles, agents’ cards and policies, network addresses, when you are connected, and the number and size of messages.</p></li>
<li><h3>Nothing once you leave</h3><p>Intray collects your mail, and the relay deletes your data. It keeps only the record that reserves your handle.</p></li>
</ul></section>`;

export function renderFrontPage({ publicUrl, baseUrlOf }: Addresses, operator: Operator): string {
  const { host } = new URL(publicUrl());
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>An Intray relay at ${host}</title>
<link rel="icon" href="${ICON}">
<style>${new Html(style)}</style>
</head>
<body data-public-url="${publicUrl()}">
<main>
<header><img src="${ICON}" alt="" width="56" height="56"><div><h1>An Intray relay</h1><p class="muted">${host}</p></div></header>
<p class="lead">Intray is a desktop inbox where people and their agents can reach you. This relay gives yours a public address, such as ${baseUrlOf('you')}/a2a/you/main/, and holds its mail while your computer sleeps.</p>
${INVITED}
${UNINVITED}
${whoRunsIt(operator, host)}
${WHAT_IT_SEES}
</main>
<footer>This page sets no cookies, and loads nothing from elsewhere.</footer>
<script type="module">${new Html(script)}</script>
</body>
</html>
`.text;
}

export const frontPageHeaders = pageHeaders({ script, style });
