// Terminal output. Senders' text passes through here, so every control sequence is escaped.
import { escapeLineBreaks } from '../shared/json.ts';

/** Control characters other than tab and line feed, and the Unicode marks that reorder text. */
const CONTROLS = /(?![\t\n])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export function harmless(text: string): string {
  return text.replaceAll('\r\n', '\n').replaceAll(CONTROLS, escaped);
}

/** The escapes are JSON's own, so a program reads back the same value. */
export function harmlessJson(value: unknown): string {
  return escapeLineBreaks(JSON.stringify(value)).replaceAll(CONTROLS, escaped);
}

export function oneLine(text: string): string {
  return text.replaceAll(/\s+/g, ' ').trim();
}

/** At most `length` characters, of which the last is an ellipsis if any were cut. */
export function shortened(text: string, length: number): string {
  return (text.length > length ? `${text.slice(0, length - 1)}…` : text).toWellFormed();
}

/** Prefixes a sender's lines, so that they cannot be mistaken for Intray's output. */
export function indented(text: string, prefix = '    '): string {
  return text.replaceAll(/^/gm, prefix);
}

export type Cell = string | number | null;

const WIDE = /[\p{sc=Han}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u30FF\uFF01-\uFF60]/gu;

/** The width in terminal cells: a Chinese character takes two, and a combining accent none. */
function widthOf(text: string): number {
  return text.replaceAll(/[\p{Mn}\p{Cf}]/gu, '').replaceAll(WIDE, '..').length;
}

/** Put the free text in the last column, which is not padded. */
export function table(rows: Cell[][], heads?: string[]): string {
  const lines = [...(heads ? [heads] : []), ...rows].map((row) =>
    row.map((cell) => harmless(oneLine(String(cell ?? '-')))),
  );
  const widths: number[] = [];
  for (const line of lines)
    for (const [column, cell] of line.entries())
      widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell)))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** Local time to the minute. `Intl` would double the time that a call takes. */
export function when(at: number | null): string | null {
  if (at === null) return null;
  const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace('T', ' ');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Shows long work on one line of a terminal. Call it with null to wipe the line. */
export function showProgress(line: string | null): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\u001B[K${harmless(oneLine(line ?? ''))}`);
}

export function showShare(doing: string, done: number, total: number): void {
  showProgress(`${doing}… ${Math.floor((100 * done) / Math.max(total, 1))}%`);
}

/** Passes a file's pieces on, and shows how many of its bytes have gone by. */
export async function* showingShare(
  doing: string,
  pieces: AsyncIterable<Buffer>,
  size: number,
): AsyncGenerator<Buffer> {
  let done = 0;
  for await (const piece of pieces) {
    showShare(doing, (done += piece.length), size);
    yield piece;
  }
}

/** Shows a status line until the work ends. */
export function showing<Result>(line: string, work: Promise<Result>): Promise<Result> {
  showProgress(`${line}…`);
  return work.finally(() => showProgress(null));
}
