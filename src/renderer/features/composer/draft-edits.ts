// How an agent's draft moves into the composer and out again.
import type { Draft } from '../../../contract/drafts.ts';
import { isBlank, mergeWriting, writingOf } from '../../../contract/merge-writing.ts';
import type { Writing } from '../../../contract/writing.ts';

/** Copies all of the draft in, once, so that the edit can still be sent when the draft is replaced or gone. */
export function startEditing(own: Writing, draft: Draft): Writing {
  const { version, author } = draft;
  const isCopied = own.draft?.version === version && !isBlank(own);
  return {
    ...(isCopied ? own : mergeWriting(writingOf(draft), own)),
    draft: { version, author, isEditing: true },
  };
}

/** Takes the draft out again if the owner did not change its text. Otherwise the writing stays, as their own. */
export function stopEditing(writing: Writing, draft: Draft | null | undefined): Writing {
  const copy = draft?.version === writing.draft?.version && draft && writingOf(draft);
  if (!copy || (writing.text !== copy.text && !writing.text.startsWith(`${copy.text}\n\n`)))
    return { ...writing, draft: writing.draft && { ...writing.draft, isEditing: false } };
  return {
    ...writing,
    text: writing.text.slice(copy.text.length + 2),
    files: writing.files.filter((own) => !copy.files.some(({ file }) => file === own.file)),
    links: writing.links.filter((link) => !copy.links.includes(link)),
    data: writing.data === copy.data ? null : writing.data,
    draft: null,
  };
}
