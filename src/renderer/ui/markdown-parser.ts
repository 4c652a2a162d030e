// Markdown without the rules that would drop characters from a text that was not meant as Markdown.
import MarkdownIt, { type Token } from 'markdown-it';

/** Past either limit, the text is shown plain. Ordinary messages are far below them. */
const DEEPEST = 20;
const MOST_TOKENS = 10_000;

// markdown-it runs in linear time. Link definitions would be hidden text, and escapes and entities would rewrite it.
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable([
  'reference',
  'escape',
  'entity',
  'lheading',
]);
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.normalizeLinkText = (url) => url;

const EMPHASIS = new Set(['em', 'strong', 's']);
/** Scripts that are written without spaces have no case, so emphasis may stand inside their text. */
const ENDS_A_TERM = /[\p{Cased}\p{N}\\/)\]]$/u;
const STARTS_A_TERM = /^[\p{Cased}\p{N}\\/]/u;

/** Turns emphasis back into text where it is part of a sum, a path or a name: `2*3*4`, `__init__`. */
function keepLiteralMarks(tokens: Token[]): void {
  const open: number[] = [];
  for (const [index, closing] of tokens.entries()) {
    if (!EMPHASIS.has(closing.tag)) continue;
    if (closing.nesting === 1) {
      open.push(index);
      continue;
    }
    const start = open.pop()!;
    const textAt = (at: number): string => (tokens[at]?.type === 'text' ? tokens[at].content : '');
    if (
      closing.markup.startsWith('_') ||
      ENDS_A_TERM.test(textAt(start - 1).slice(-2)) ||
      STARTS_A_TERM.test(textAt(index + 1))
    )
      for (const token of [tokens[start]!, closing])
        Object.assign(token, { type: 'text', nesting: 0, content: token.markup });
  }
}

const cellsIn = (line: string): number => line.replaceAll(/^[\s>]*\||\|\s*$|\\\|/g, '').split('|').length;

/** Whether a block would lose text: a table row with more cells than its heading, or `>= 5` taken for a quotation. */
function losesText({ type, map }: Token, lines: string[]): boolean {
  if (type !== 'table_open' && type !== 'blockquote_open') return false;
  const own = lines.slice(...map!);
  if (type === 'blockquote_open') return own.some((line) => /^\s*>+[=\d]/.test(line));
  const columns = cellsIn(own[0]!);
  return own.some((line) => cellsIn(line) > columns);
}

/** Null when the text is to be shown as it was written. */
export function parseMarkdown(text: string): Token[] | null {
  const blocks = parser.parse(text, {});
  const tokens = blocks.flatMap((block) => [block, ...(block.children ?? [])]);
  if (tokens.length > MOST_TOKENS || tokens.some((token) => token.level > DEEPEST)) return null;
  const lines = text.split(/\r\n?|\n/);
  if (blocks.some((block) => losesText(block, lines))) return null;
  for (const block of blocks) keepLiteralMarks(block.children ?? []);
  return blocks;
}
