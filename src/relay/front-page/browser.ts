// The front page's script. It shows the invitation that is in the link's fragment, and sends it nowhere.
import { startCopyButtons } from '../../a2a/server/page/browser/copy.ts';
import { byId } from '../../a2a/server/page/browser/dom.ts';
import { findCode, relayLink } from '../../shared/relay-link.ts';

function showInvitation(): void {
  const code = findCode(location.hash);
  byId('invited').hidden = code === undefined;
  byId('uninvited').hidden = code !== undefined;
  if (code === undefined) return;
  const link = relayLink(document.body.dataset.publicUrl ?? '', code);
  for (const text of document.querySelectorAll<HTMLElement>('#invited pre'))
    text.textContent = text.closest('details') ? `intray connect "${link}"` : link;
}

addEventListener('hashchange', showInvitation);
startCopyButtons();
showInvitation();
