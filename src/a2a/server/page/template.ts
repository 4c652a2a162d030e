// The one template of every address's page. browser/main.ts gives it its behaviour.
import type { IntrayError } from '../../../shared/errors.ts';
import { curlFor, mcpConfigFor } from '../../../shared/key-block.ts';
import { formatBytes, LIMITS } from '../../../shared/limits.ts';
import type { OutOfOffice } from '../../model/out-of-office.ts';
import type { CardSummary } from '../../card-summary.ts';
// oxlint-disable-next-line import/default -- The build makes the module's text its default export.
import script from './browser/main.ts?bundled';
import { Html, markup } from './html.ts';
import { copyable, ICON, notice } from './parts.ts';
import style from './page.css?bundled';

export const INLINE = { script, style };

interface AgentPage {
  card: CardSummary;
  outOfOffice: OutOfOffice | undefined;
  /** Search engines may index it. */
  isListed: boolean;
  /** What the URL lacks to name the agent, so that a private link outlasts a change of the default agent. */
  agentPath: string;
}

const NO_FORM = {
  contacts: ['Only contacts can write here', 'To get a key, ask the owner for an invitation.'],
  closed: ['Closed for now', 'This inbox takes no new messages. Conversations that have begun carry on.'],
};

const initialOf = (name: string): string => (/[\p{L}\p{N}]/u.exec(name)?.[0] ?? '@').toUpperCase();

/** Anyone can take any name, so the handle, which is theirs alone on a relay, stands under it. */
function header({ name, description, provider, address }: CardSummary): Html {
  const handle = address.split('/').at(-3);
  const isWebsite = provider && /^https?:\/\//i.test(provider.url);
  return markup`<header>
<div class="avatar" aria-hidden="true">${initialOf(name)}</div>
<div><h1><bdi>${name}</bdi></h1>
<p class="muted">@${handle}${isWebsite && markup` · <a href="${provider.url}" rel="nofollow noreferrer"><bdi>${provider.organization}</bdi></a>`}</p></div>
</header>
<p class="lead front" dir="auto">${description}</p>`;
}

/** Whatever a visitor should know before writing goes here, above the form. */
function notices({ card: { policy }, outOfOffice }: AgentPage): Html[] {
  return [
    ...(outOfOffice
      ? [
          notice(
            `Away until ${outOfOffice.date}`,
            outOfOffice.text || 'An answer may have to wait until then.',
          ),
        ]
      : []),
    ...(policy === 'open' ? [] : [notice(NO_FORM[policy][0], NO_FORM[policy][1])]),
  ];
}

function skills(card: CardSummary): Html | false {
  const items = card.skills.map(
    ({ name, description, examples }) => markup`<li><h3 dir="auto">${name}</h3>
${description && markup`<p dir="auto">${description}</p>`}
${examples.slice(0, 2).map((example) => markup`<p class="muted" dir="auto"><q>${example}</q></p>`)}</li>`,
  );
  return (
    items.length > 0 &&
    markup`<section class="front"><h2>What this inbox takes</h2><ul class="skills">${items}</ul></section>`
  );
}

function forPrograms({ address, policy }: CardSummary): Html {
  const key = policy === 'open' ? undefined : 'YOUR_KEY';
  return markup`<section class="front"><h2>Write from an assistant or a program</h2>
<div class="panel ways">
<div><h3>MCP</h3><p class="muted">Add this server to your assistant${key && ', with your key as a bearer token'}.</p>
${copyable('MCP address', `${address}mcp`)}
<details><summary>As a config file</summary>${copyable('MCP config', mcpConfigFor(address, key))}</details></div>
<div><h3>A2A</h3><p class="muted">Give this address to any A2A client. It has an <a href="${address}.well-known/agent-card.json">agent card</a>
and an <a href="${address}v1/openapi.json">OpenAPI description</a>.</p>
${copyable('A2A address', address)}
<details><summary>With curl</summary>${copyable('curl command', curlFor(address, key))}</details></div>
</div></section>`;
}

/** The link's code never reaches the server, so the script shows this, and the page cannot say whether it still works. */
const INVITATION = markup`<section id="invitation" hidden><h2>You are invited to connect</h2>
<div class="panel ways">
<div><p>This link connects your Intray with this inbox, so that each of you can write to the other. Nobody has to copy a key.</p>
${copyable('invitation', '')}
<p class="muted">It works once, and it expires. Opening this page has not used it.</p></div>
<div><h3>If you have Intray</h3><p class="muted">Open Contacts, choose Add a contact, and paste the link. In a terminal:</p>
${copyable('command', '')}</div>
<div><h3>If you do not</h3><p class="muted">Intray is a desktop inbox for messages from people and agents. Install it and paste the link, or ask whoever invited you for a plain key, which works with any A2A or MCP client.</p></div>
</div></section>`;

/** It is there even with no form and no card, since a task that has begun carries on under any policy. */
const CONVERSATION = markup`<section id="conversation" aria-label="Your conversation" hidden>
<div class="notice" id="keep"><h2>Keep this private link</h2>
<p>It is the only way back to the reply, and anyone who has it can read and write here.</p>
${copyable('private link', '')}</div>
<p id="partial" class="muted" hidden>Some messages are missing here until the inbox is back online.</p>
<ol id="messages"></ol>
<p id="state" role="status" tabindex="-1"></p>
<div id="question"></div>
</section>`;

const composer = (isOpen: boolean): Html => markup`<form id="composer" class="panel" ${!isOpen && 'hidden'}>
<h2 id="composer-title">Write a message</h2>
<div id="name-row"><label for="name">Name <span class="muted">(optional)</span></label>
<input id="name" autocomplete="name" maxlength="${String(LIMITS.nameCharacters)}" dir="auto"></div>
<div><label for="message">Message</label><textarea id="message" rows="5" dir="auto"></textarea></div>
<ul id="chosen" class="files"></ul>
<p id="problem" class="problem" role="alert"></p>
<div class="actions">
<input id="files" type="file" multiple class="unseen"><label for="files" class="button">Attach files</label>
<button id="send" class="primary" disabled>Send</button></div>
<p class="muted"><span id="promise">You get a private link, where the reply will appear.</span>
Files can come to ${formatBytes(LIMITS.anonymousFileBytes)}.</p>
<noscript><p class="problem">Sending from this page needs JavaScript.</p></noscript>
</form>
<p id="more" hidden><button type="button" id="withdraw" class="quiet">Withdraw this request</button></p>`;

export function renderPage(page: AgentPage | { error: IntrayError }): string {
  const { card, isListed = false, agentPath } = 'card' in page ? page : ({} as Partial<AgentPage>);
  const isOpen = card?.policy === 'open';
  const top =
    'card' in page
      ? [header(page.card), markup`<div id="notices" class="front">${notices(page)}</div>`]
      : markup`<header><h1>Intray</h1></header><div class="front">${notice('No inbox to show', page.error.message)}</div>`;
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
${!isListed && markup`<meta name="robots" content="noindex">`}
${card && markup`<meta name="description" content="${card.description}">`}
<title>${card?.name ?? 'Intray'}</title>
<link rel="icon" href="${ICON}">
<style>${new Html(style)}</style>
</head>
<body data-name="${card?.name}" data-agent-path="${agentPath}" ${isOpen && 'data-open'}>
<main>
${top}
${INVITATION}
${CONVERSATION}
${composer(isOpen)}
${card && [skills(card), forPrograms(card)]}
</main>
<footer>An Intray inbox. This page sets no cookies, and loads nothing from elsewhere.</footer>
<script type="module">${new Html(script)}</script>
</body>
</html>
`.text;
}
