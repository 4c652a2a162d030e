import { LIMITS } from '../../shared/limits.ts';
import { readJson } from '../../shared/json.ts';
import { bodyOf, fileNamesOf } from '../tasks/text.ts';
import type { Message, Part } from '../../a2a/model/a2a-types.ts';

/** The most text indexed for one message. Only a remote agent's reply can be longer. */
const SEARCHED_CHARACTERS = 3 * LIMITS.textCharacters;

/**
 * What a message is found by: its body, its file names and, as in e-mail, its task's subject.
 * `ownLength` is where the subject starts, when the body does not already begin with it.
 */
export function documentOfParts(
  parts: readonly Part[],
  subject: string,
): { text: string; ownLength: number } {
  const data = parts.filter((part) => 'data' in part);
  const pieces = [
    bodyOf(parts.filter((part) => !('data' in part))).slice(0, SEARCHED_CHARACTERS),
    // JSON writes a line break as `\n`, whose letter would join the next word.
    bodyOf(data).replaceAll(/\\([\\nrt])/g, (_, escaped) => (escaped === '\\' ? '\\' : ' ')),
    fileNamesOf(parts).join('\n').slice(0, LIMITS.textCharacters),
  ];
  const own = pieces.filter(Boolean).join('\n\n');
  return { text: own.startsWith(subject) ? own : `${own}\n\n${subject}`, ownLength: own.length };
}

export function documentOf(json: string, subject: string): ReturnType<typeof documentOfParts> {
  return documentOfParts((readJson(json) as Message).parts, subject);
}

/** The token that tags a message with its contact or agent. It starts with a separator, so no message text can produce it. */
export function tagOf(id: string): string {
  return `§${id.replace('_', '')}`;
}
