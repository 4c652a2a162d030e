import MarkdownIt, { type Token } from 'markdown-it';
import { createElement, Fragment, memo, type ReactNode } from 'react';
import { Code } from './code.tsx';
import { SafeLink } from './link.tsx';
import styles from './markdown.module.css';

/** Past either limit, the text is shown plain. Ordinary messages are far below them. */
const DEEPEST = 20;
const MOST_TOKENS = 10_000;

// markdown-it runs in linear time. Link definitions are off, since they would be hidden text.
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable('reference');
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const attribute = (token: Token, name: string): string => String(token.attrGet(name) ?? '');

function leaf(token: Token): ReactNode {
  switch (token.type) {
    case 'inline':
      return createElement(Fragment, null, ...nodesOf(token.children ?? []));
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'fence':
    case 'code_block':
      return <Code what="Code" text={token.content.replace(/\n$/, '')} />;
    case 'image':
      return (
        <SafeLink href={attribute(token, 'src')}>
          {token.content ? `Image: ${token.content}` : 'Image'} (not loaded)
        </SafeLink>
      );
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    default:
      return token.content;
  }
}

function branch(opening: Token, children: ReactNode[]): ReactNode {
  if (opening.hidden) return createElement(Fragment, null, ...children);
  switch (opening.type) {
    case 'link_open':
      return (
        <SafeLink href={attribute(opening, 'href')}>{createElement(Fragment, null, ...children)}</SafeLink>
      );
    // A sender's headings look like headings, but stay out of the window's own outline.
    case 'heading_open':
      return createElement('p', { dir: 'auto', className: styles.heading }, ...children);
    case 'paragraph_open':
    case 'bullet_list_open':
      return createElement(opening.tag, { dir: 'auto' }, ...children);
    case 'ordered_list_open':
      return createElement(
        'ol',
        { dir: 'auto', start: Number(attribute(opening, 'start') || 1) },
        ...children,
      );
    case 'table_open':
      return createElement('table', { tabIndex: 0 }, ...children);
    default:
      return createElement(opening.tag, null, ...children);
  }
}

function nodesOf(tokens: Token[]): ReactNode[] {
  const top: ReactNode[] = [];
  const open: [Token, ReactNode[]][] = [];
  for (const token of tokens) {
    if (token.nesting === 1) open.push([token, []]);
    else {
      const node = token.nesting === -1 ? branch(...open.pop()!) : leaf(token);
      (open.at(-1)?.[1] ?? top).push(node);
    }
  }
  return top;
}

export function PlainText({ text }: { text: string }): ReactNode {
  return (
    <div className={styles.markdown}>
      <p className={styles.plain}>{text}</p>
    </div>
  );
}

/** Renders untrusted Markdown as React elements, never an HTML string, so HTML stays text and nothing is loaded. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const blocks = parser.parse(text, {});
  const tokens = blocks.flatMap((block) => [block, ...(block.children ?? [])]);
  if (tokens.length > MOST_TOKENS || tokens.some((token) => token.level > DEEPEST))
    return <PlainText text={text} />;
  return createElement('div', { className: styles.markdown }, ...nodesOf(blocks));
});
