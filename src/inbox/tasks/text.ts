import { LIMITS } from '../../shared/limits.ts';
import { isContainer } from '../../shared/json.ts';
import { isMarkdown, withoutMarkup } from '../../shared/markdown.ts';
import type { AnyPart, Json, JsonObject, Message } from '../../a2a/model/a2a-types.ts';
import { decisionIn } from '../../a2a/model/decisions/decision.ts';
import { formAnswerText, gistOf, titleOf } from '../../a2a/model/decisions/words.ts';

const PREVIEW_CHARACTERS = 160;

/** At most `length` UTF-16 units, with no character cut in half. */
function clip(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '');
}

export function oneLine(text: string, length: number): string {
  const spaced = clip(text.trimStart(), 4 * length).replaceAll(/\s{2,}|[^\S ]/g, ' ');
  return clip(spaced, length).toWellFormed().trimEnd();
}

/** The plain-text body, for search, screening, the CLI and MCP. Data and links together are cut at the limit for one text. */
export function bodyOf(parts: readonly AnyPart[]): string {
  const pieces: string[] = [];
  let room: number = LIMITS.textCharacters;
  for (const part of parts) {
    if ('text' in part) pieces.push(part.text);
    else if (room > 0 && ('data' in part || 'url' in part)) {
      const piece = clip('url' in part ? part.url : JSON.stringify(part.data), room);
      room -= piece.length;
      pieces.push(piece);
    }
  }
  return pieces.join('\n\n');
}

/** A message as a note keeps it, with the names of its files. */
export function noteTextOf({ parts }: Message): string {
  return parts
    .map((part) => {
      if ('text' in part) return part.text;
      if ('url' in part) return part.url;
      return 'data' in part ? JSON.stringify(part.data) : `Attached: ${part.filename ?? 'a file'}`;
    })
    .join('\n\n');
}

export function fileNamesOf(parts: readonly AnyPart[]): string[] {
  return parts.map((part) => part.filename).filter((name) => name !== undefined);
}

export function field(value: Json | undefined, name: string): Json | undefined {
  return isContainer(value) && !Array.isArray(value) ? (value as JsonObject)[name] : undefined;
}

/** The subject that the sender gave, if any. */
export function statedSubject(metadata: JsonObject | undefined): string | undefined {
  if (!metadata) return undefined;
  const stated = [field(metadata.agentchat, 'subject'), metadata.subject].find(
    (candidate): candidate is string => typeof candidate === 'string' && candidate.trim() !== '',
  );
  return stated && oneLine(stated, LIMITS.subjectCharacters);
}

/** The sender's words, and then what they ask, in place of its JSON. Its values are never read as Markdown. */
function decisionOpening(parts: readonly AnyPart[]): string | undefined {
  const decision = decisionIn(parts);
  if (!decision) return formAnswerText(parts);
  const texts = parts.filter((part) => 'text' in part);
  const title = (texts.length > 0 && openingOf(texts, bodyOf(texts)).trim()) || titleOf(decision);
  const gist = gistOf(decision).trim();
  return gist === title ? title : `${title}\n${gist}`;
}

/** The start of the body as it reads in the window. */
function openingOf(parts: readonly AnyPart[], body: string): string {
  const asked = parts.some((part) => 'data' in part) && decisionOpening(parts);
  if (asked) return asked;
  const opening = clip(body.trimStart(), 4 * LIMITS.subjectCharacters);
  return parts.every((part) => !('text' in part) || isMarkdown(part)) ? withoutMarkup(opening) : opening;
}

export function subjectOf(metadata: JsonObject | undefined, parts: readonly AnyPart[], body: string): string {
  const firstLine = /\S[^\r\n]*/.exec(openingOf(parts, body))?.[0] ?? fileNamesOf(parts)[0] ?? '';
  return statedSubject(metadata) ?? (oneLine(firstLine, LIMITS.subjectCharacters) || '(no subject)');
}

export function previewOf(parts: readonly AnyPart[], body: string): string {
  return (
    oneLine(openingOf(parts, body), PREVIEW_CHARACTERS) ||
    oneLine(fileNamesOf(parts).join(', '), PREVIEW_CHARACTERS)
  );
}
