// Agents stream a text as an artifact's parts, or as one status message a token. Nothing in A2A marks either, so the
// pieces are told from paragraphs and progress notes by how they meet.
import type { RemoteMessage, RemotePart } from './remote-task.ts';

const MOST_PARAGRAPHS = 8;
const LONGEST_BARE_TOKEN = 4;
/** A character of a script that is written with no spaces. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Mymr}\uFF01-\uFF5E]/u;
const SENTENCE_END = /[.!?…。！？]["”’)]?\s*$/;
/** How a progress note in Chinese or Japanese is worded: "now searching", "has been found", "search complete". */
const UNSPACED_NOTE =
  /^(?:正在[^，、。]{2,20}。?|已[^，、。]{2,20}。|[^，、。]{2,12}(?:中|完成|完毕|完畢|完了|ています)[。！]?)$/u;
/** Longer than a token, and without the punctuation that a chunk of running text has. */
const UNSPACED_PHRASE = /^(?=.*\p{sc=Han})[\p{L}\p{N}]{4,24}$/u;
const ELLIPSIS = /(?:…|\.\.\.)\s*$/;
const DONE = /\b(?:done|completed?|finished|success(?:ful(?:ly)?)?)\b|完成/i;

const endOf = (text: string): string => text.slice(-8);
const hasWords = (text: string): boolean => /\S\s+\S/.test(text);
const isCapitalised = (text: string): boolean => /^\p{Lu}/u.test(text);
const meetAtSpace = (before: string, after: string): boolean => before.endsWith(' ') || /^\s/.test(after);
const meetUnspaced = (before: string, after: string): boolean =>
  UNSPACED.test(before.slice(-1)) || UNSPACED.test(after.charAt(0));

const isUnspacedNote = (text: string): boolean =>
  UNSPACED_NOTE.test(text) || (ELLIPSIS.test(endOf(text)) && UNSPACED.test(text.charAt(0)));

function areParagraphs(before: string, after: string): boolean {
  if (/\s$/.test(endOf(before)) || meetAtSpace(before, after) || meetUnspaced(before, after)) return false;
  return (hasWords(before) && hasWords(after)) || (SENTENCE_END.test(endOf(before)) && isCapitalised(after));
}

function areTokens(before: string, after: string): boolean {
  if (meetAtSpace(before, after)) return true;
  if (ELLIPSIS.test(endOf(before)) || isUnspacedNote(before)) return false;
  if (UNSPACED_PHRASE.test(before) && (UNSPACED_PHRASE.test(after) || isUnspacedNote(after))) return false;
  return (
    meetUnspaced(before, after) ||
    (before.length <= LONGEST_BARE_TOKEN && !isCapitalised(after) && !hasWords(after))
  );
}

const isMidSentence = (before: string, after: string): boolean =>
  !SENTENCE_END.test(endOf(before)) && !isCapitalised(after);

/** Adds parts to an artifact's. With `isAppended`, the first is known to continue the text before it. */
export function addParts(parts: RemotePart[], added: RemotePart[], isAppended: boolean): RemotePart[] {
  const texts = added.filter((part) => 'text' in part).map(({ text }) => text);
  const areChunks =
    texts.length > MOST_PARAGRAPHS ||
    texts.some((text, at) => at > 0 && !areParagraphs(texts[at - 1] ?? '', text));
  for (const [at, part] of added.entries()) {
    const last = parts.at(-1);
    const continues =
      (at === 0 ? isAppended : areChunks) && (!part.filename || part.filename === last?.filename);
    if (continues && last && 'text' in last && 'text' in part) last.text += part.text;
    else parts.push({ ...part });
  }
  return parts;
}

/** The message's text, if that is all that it has. */
function onlyText({ parts }: RemoteMessage): string | undefined {
  const [part] = parts;
  return parts.length === 1 && part && 'text' in part ? part.text : undefined;
}

/** Whether the message is a lone word or has a space at an edge, so that only the next one can tell if it is a token. */
export function mayBeToken(message: RemoteMessage): boolean {
  const text = onlyText(message);
  if (text === undefined || isUnspacedNote(text)) return false;
  return meetAtSpace(text, text) || (!hasWords(text) && !SENTENCE_END.test(endOf(text)));
}

/** Whether the message says no more than that the work is done. */
export function saysDone(message: RemoteMessage): boolean {
  const text = onlyText(message) ?? '';
  return text.length < 40 && DONE.test(text);
}

/** Joins each run of tokens into one message, which has the id of the first. */
export class TokenJoiner {
  readonly messages: RemoteMessage[] = [];
  /** The text of the last message, while more tokens may join it. */
  #run: { text: string } | undefined;
  /** How many of the messages can no longer be joined to. */
  #closed = 0;

  get isInRun(): boolean {
    return this.#run !== undefined;
  }

  /** Nothing after this joins what came before. */
  close(): void {
    this.#run = undefined;
    this.#closed = this.messages.length;
  }

  /** `isFinal` marks the message of a terminal or interrupted status, which is seldom just the last token. */
  add(message: RemoteMessage, isFinal = false): void {
    const text = onlyText(message);
    if (text === '' || message.parts.length === 0) return;
    if (text === undefined) {
      this.messages.push(message);
      return this.close();
    }
    const run = this.#run ?? this.#startRun(text, isFinal);
    // Many agents end a run with its whole text.
    const mayBeWhole =
      run && (isFinal || text.length > 2 * LONGEST_BARE_TOKEN) && text.length * 2 > run.text.length;
    if (mayBeWhole && text.trim() === run.text.trim()) return this.close();
    if (run && (!isFinal || meetAtSpace(run.text, text) || isMidSentence(run.text, text))) run.text += text;
    else this.messages.push(message);
    if (isFinal) this.close();
  }

  #textAt(at: number): string | undefined {
    const message = at >= this.#closed ? this.messages[at] : undefined;
    return message && onlyText(message);
  }

  #startRun(next: string, isFinal: boolean): { text: string } | undefined {
    let first = this.messages.length - 1;
    let text = this.#textAt(first);
    if (text === undefined || !(isFinal ? meetAtSpace : areTokens)(text, next)) return undefined;
    for (
      let before;
      (before = this.#textAt(first - 1)) && isMidSentence(before, text) && !isUnspacedNote(before);
      first--
    )
      text = before + text;
    this.#run = { text };
    this.messages.splice(first, Infinity, {
      id: this.messages[first]?.id ?? '',
      parts: [this.#run],
      isJoined: true,
    });
    return this.#run;
  }
}
