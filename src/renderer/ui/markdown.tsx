import type { Token } from 'markdown-it';
import { createElement, Fragment, memo, type ReactNode } from 'react';
import { Code } from './code.tsx';
import { SafeLink } from './link.tsx';
import styles from './markdown.module.css';
import { parseMarkdown } from './markdown-parser.ts';

const attribute = (token: Token, name: string): string => String(token.attrGet(name) ?? '');

const titleOf = (token: Token): string => attribute(token, 'title') && ` “${attribute(token, 'title')}”`;

/** A fence's first line is kept, unless it only names a language. */
const codeOf = ({ info, content }: Token): string =>
  (/^[a-z][\w+#-]{0,15}$|^$/.test(info.trim()) ? content : `${info}\n${content}`).replace(/\n$/, '');

/** An item keeps the number or sign that it was written with, so `+ 5` and `- 5` still differ. */
function markerOf({ info, markup }: Token): string | undefined {
  return markup === '*' ? undefined : `"${info}${markup} "`;
}

function leaf(token: Token): ReactNode {
  switch (token.type) {
    case 'inline':
      return createElement(Fragment, null, ...nodesOf(token.children ?? []));
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'fence':
    case 'code_block':
      return <Code what="Code" text={codeOf(token)} />;
    case 'image':
      return (
        <SafeLink href={attribute(token, 'src')}>
          {token.content ? `Image: ${token.content}` : 'Image'}
          {titleOf(token)} (not loaded)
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
        <SafeLink href={attribute(opening, 'href')}>
          {createElement(Fragment, null, ...children, titleOf(opening))}
        </SafeLink>
      );
    // A sender's headings look like headings, but stay out of the window's own outline.
    case 'heading_open':
      return createElement('p', { dir: 'auto', className: styles.heading }, ...children);
    case 'paragraph_open':
    case 'bullet_list_open':
    case 'ordered_list_open':
      return createElement(opening.tag, { dir: 'auto' }, ...children);
    case 'list_item_open':
      return createElement('li', { style: { listStyleType: markerOf(opening) } }, ...children);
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
  const blocks = parseMarkdown(text);
  if (!blocks) return <PlainText text={text} />;
  return createElement('div', { className: styles.markdown }, ...nodesOf(blocks));
});
