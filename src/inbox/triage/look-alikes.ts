// Finds the requests that resemble one, so that the owner can compare a varied flood and clear it.
import { KB } from '../../shared/limits.ts';
import type { LookAlike } from '../../contract/triage.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { bodyOf, fileNamesOf } from '../tasks/text.ts';
import { readDetail } from '../tasks/views.ts';
import { type RequestRow, type Requests, summarise } from './requests.ts';

/** A larger request is compared by its preview alone. */
const MOST_BYTES_READ = 64 * KB;
const MOST_CHARACTERS_COMPARED = 4000;

/** The words of a text, without what a mail merge varies: case, accents, punctuation, links and digits. */
function gistOf(text: string): string[] {
  return (
    text
      .normalize('NFKD')
      .toLowerCase()
      .replaceAll(/\p{M}|(?<!\S)\S+(?::\/\/|@)\S+/gu, '')
      .match(/\p{Ideographic}|(?:(?!\p{Ideographic})\p{L})+/gu) ?? []
  );
}

const wordsOf = ({ subject, preview }: Pick<TaskRow, 'subject' | 'preview'>): Set<string> =>
  new Set(gistOf(`${subject} ${preview}`));

/** The sender's groups of requests that start with mostly the same words as this task. Its own group comes first. */
export function findLookAlikes(requests: Requests, task: TaskRow): RequestRow[][] {
  const own = wordsOf(task);
  const isOwn = (group: RequestRow[]): boolean => group.some(({ id }) => id === task.id);
  return requests
    .groups([task.agentId], task.contactId)
    .filter(([newest]) => {
      const words = wordsOf(newest!);
      return 2 * [...words].filter((word) => own.has(word)).length >= Math.max(own.size, words.size);
    })
    .toSorted((a, b) => Number(isOwn(b)) - Number(isOwn(a)));
}

function textOf(store: Reader, task: TaskRow): Pick<LookAlike, 'text' | 'isCut'> {
  if (task.bytes > MOST_BYTES_READ) return { text: task.preview, isCut: true };
  const pieces = readDetail(store, task).entries.flatMap(({ parts }) => [
    bodyOf(parts),
    ...fileNamesOf(parts),
  ]);
  const body = pieces.join('\n');
  const text = body.startsWith(task.subject) ? body : `${task.subject}\n${body}`;
  return { text: text.slice(0, MOST_CHARACTERS_COMPARED), isCut: text.length > MOST_CHARACTERS_COMPARED };
}

export function describeLookAlikes(store: Reader, task: TaskRow, groups: RequestRow[][]): LookAlike[] {
  if (groups.length === 0) return [];
  const gist = gistOf(textOf(store, task).text).join(' ');
  return groups.map((members) => {
    const { newest, group } = summarise(store, members);
    const { text, isCut } = textOf(store, newest);
    const hasSameWords = !isCut && !newest.hasFiles && gistOf(text).join(' ') === gist;
    return { ...group, text, isCut, hasSameWords };
  });
}
