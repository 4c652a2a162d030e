import { domainToUnicode } from 'node:url';
import type { Finding } from '../../contract/screening.ts';
import { registeredDomain } from './public-suffixes.cjs';

const GATE = /\][([]|href|:\/\//i;
/** Markdown, HTML, Slack and BBCode. */
const LINKS = [
  /(?<!!)\[(?<label>[^[\]\n]{1,300})\]\(\s{0,4}<?(?<target>[^\s()[\]<>]{1,2000})[^\s[]{0,200}/g,
  /<a\s[^<>]{0,200}?href\s{0,2}=\s{0,2}\\?["']?(?<target>[^\s"'<>\\]{1,2000})[^<>]{0,300}>(?:<\w{1,8}>){0,3}(?<label>[^<]{1,300})/gi,
  /<(?<target>https?:[^\s|<>]{1,2000})\|(?<label>[^<>\n]{1,300})>/g,
  /\[url=(?<target>[^\s[\]]{1,2000})\](?<label>[^[\n]{1,300})/gi,
];
const REFERENCE = /\[(?<label>[^[\]\n]{1,300})\]\[(?<name>[^[\]\n]{1,60})\]/g;
const DEFINITION = /^ {0,3}\[([^[\]\n]{1,60})\]:[ \t]{0,4}<?([^\s<>]{1,2000})/gm;
const BARE_ADDRESS = /\bhttps?:\/\/[^\s/?#<>"'()[\]|\\]{1,300}/gi;

/** Without a scheme, only these endings make a name an address: `README.md` and `main.rs` are files. */
const SHOWN_HOST =
  /(?:https?:\/\/|\b(?=www\.))([\p{L}\d.-]{1,253})|(?<![\p{L}\d./-])((?:[\p{L}\d-]{1,63}\.){1,6}(?:com|org|net|gov|edu|io|co|dev|app|ai|info|bank|example|us|uk|de|fr|eu|ca|au|jp|nl|ch))(?![\p{L}\d-]|\.\p{L})/iu;
/** Pages here are often named after another site or a package, such as `socket.io`. */
const CATALOGUES =
  /(?:^|\.)(?:github\.com|gitlab\.com|npmjs\.com|pypi\.org|go\.dev|wikipedia\.org|archive\.org|microsoft\.com)$/;

function isSameSite(...hosts: [string, string]): boolean {
  const [a = '', b = ''] = hosts.map((host) => host.replace(/^www\.|\.$/g, ''));
  return a === b || registeredDomain(a) === registeredDomain(b);
}

function hostOf(target: string): string | undefined {
  const url = URL.parse(target.replace(/^mailto:[^@]*@/i, 'https://').replace(/^\/\//, 'https://'));
  return url?.hostname || undefined;
}

function mismatchOf(label: string, target: string): string | undefined {
  if (/^(?:javascript|vbscript|data:text\/html)\b/i.test(target))
    return 'A link runs code in place of opening a page.';
  if (/<img|!\[/i.test(label)) return undefined;
  const [, full, bare] = SHOWN_HOST.exec(label) ?? [];
  const [shown, real] = [hostOf(`https://${full ?? bare ?? ''}`), hostOf(target)];
  if (!shown || !real || isSameSite(shown, real) || (bare && CATALOGUES.test(real))) return undefined;
  return `A link shows ${shown} but leads to ${real}.`;
}

function disguiseOf(address: string): string | undefined {
  const url = URL.parse(address);
  if (!url) return undefined;
  const { hostname, username, password } = url;
  if (!password && SHOWN_HOST.test(username))
    return `A link starts like another site's but leads to ${hostname}.`;
  const mixesAlphabets = domainToUnicode(hostname)
    .split('.')
    .some((label) => /[a-z]/.test(label) && /[\u0370-\u052F]/.test(label));
  return mixesAlphabets ? `A link mixes look-alike letters, and leads to ${hostname}.` : undefined;
}

/** Each link, with the reason to flag it if there is one. */
function* suspects(text: string): Generator<[RegExpExecArray, string | undefined]> {
  for (const pattern of LINKS)
    for (const match of text.matchAll(pattern))
      yield [match, mismatchOf(match.groups?.label ?? '', match.groups?.target ?? '')];
  const targets = new Map(
    text.matchAll(DEFINITION).map(([, name = '', target]) => [name.toLowerCase(), target]),
  );
  if (targets.size > 0)
    for (const match of text.matchAll(REFERENCE)) {
      const { label = '', name = '' } = match.groups ?? {};
      yield [match, mismatchOf(label, targets.get(name.toLowerCase()) ?? '')];
    }
  for (const match of text.matchAll(BARE_ADDRESS))
    if (/@|xn--|[^ -~]/i.test(match[0])) yield [match, disguiseOf(match[0])];
}

export function findMisleadingLinks(text: string): Finding[] {
  if (!GATE.test(text)) return [];
  for (const [{ 0: link, index }, reason] of suspects(text))
    if (reason) return [{ kind: 'misleading-link', reason, start: index, end: index + link.length }];
  return [];
}
