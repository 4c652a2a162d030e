// The rules of writing that the service and the window share. They are apart from its schema so that the window loads no zod.
import type { Json } from '../a2a/model/a2a-types.ts';
import type { Writing } from './writing.ts';

export const BLANK: Writing = {
  kind: 'reply',
  text: '',
  files: [],
  links: [],
  data: null,
  draft: null,
  recipient: null,
  lastReturned: 0,
};

/** There is nothing in it to send. */
export const isBlank = ({ text, files, links, data }: Writing): boolean =>
  !text.trim() && files.length === 0 && links.length === 0 && !data?.trim();

type Sendable = Pick<Writing, 'kind' | 'text' | 'files'> & {
  links?: string[] | undefined;
  data?: Json | undefined;
};

/** An answer or a draft as a composer holds it. */
export function writingOf({ kind, text, files, links = [], data }: Sendable): Writing {
  return {
    ...BLANK,
    kind,
    text,
    files,
    links,
    data: data === undefined ? null : JSON.stringify(data, null, 2),
  };
}

const join = (first: string, second: string): string =>
  first === second || !second.trim() ? first : first.trim() ? `${first}\n\n${second}` : second;

/** Puts `added` before what the owner has written, and loses nothing of either. */
export function mergeWriting(added: Writing, own: Writing): Writing {
  const addedFiles = new Set(added.files.map(({ file }) => file));
  return {
    kind: added.kind,
    text: join(added.text, own.text),
    files: [...added.files, ...own.files.filter(({ file }) => !addedFiles.has(file))],
    links: [...new Set([...added.links, ...own.links])],
    data: added.data === null ? own.data : join(added.data, own.data ?? ''),
    draft: added.draft ?? own.draft,
    recipient: own.recipient,
    ...(own.card && { card: own.card }),
    lastReturned: Math.max(added.lastReturned, own.lastReturned),
  };
}
