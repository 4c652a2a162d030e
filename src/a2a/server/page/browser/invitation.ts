import { contactLink, splitContactLink } from '../../../../shared/contact-link.ts';
import { ADDRESS } from './calls.ts';
import { byId } from './dom.ts';

/** Explains the link if it is an invitation to connect, in place of the rest of the page. */
export function showInvitation(): void {
  const code = splitContactLink(location.hash)?.code;
  const section = byId('invitation');
  section.hidden = code === undefined;
  document.body.classList.toggle('invited', code !== undefined);
  const link = contactLink(ADDRESS, code ?? '');
  const [shown, command] = section.querySelectorAll('pre');
  shown!.textContent = link;
  // Whoever made the link chose its path, which must stay text in a shell.
  command!.textContent = `intray contacts add "${link.replaceAll(/[$`"\\!]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`)}"`;
}
