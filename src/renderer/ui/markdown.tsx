import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components, type ExtraProps } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Boundary } from './boundary.tsx';
import { Code } from './code.tsx';
import { SafeLink } from './link.tsx';
import styles from './markdown.module.css';

function textOf(node: ExtraProps['node']): string {
  return (node?.children ?? [])
    .map((child) => (child.type === 'element' ? textOf(child) : child.value))
    .join('');
}

// A sender's headings look like headings, but stay out of the window's own outline.
const Heading: Components['h1'] = ({ children }) => (
  <p dir="auto" className={styles.heading}>
    {children}
  </p>
);

const COMPONENTS: Components = {
  a: ({ href = '', children }) => <SafeLink href={href}>{children}</SafeLink>,
  img: ({ src = '', alt }) => <SafeLink href={src}>{alt ? `Image: ${alt}` : 'Image'} (not loaded)</SafeLink>,
  pre: ({ node }) => <Code what="Code" text={textOf(node).replace(/\n$/, '')} />,
  input: ({ checked }) => (checked ? '☑' : '☐'),
  p: ({ children }) => <p dir="auto">{children}</p>,
  h1: Heading,
  h2: Heading,
  h3: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
};
const PLUGINS = [remarkGfm];

export function PlainText({ text }: { text: string }): ReactNode {
  return (
    <div className={styles.markdown}>
      <p className={styles.plain}>{text}</p>
    </div>
  );
}

/** Strangers' Markdown: HTML stays text, and nothing is loaded. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <Boundary fallback={() => <PlainText text={text} />}>
      <div className={styles.markdown} dir="auto">
        <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </ReactMarkdown>
      </div>
    </Boundary>
  );
});
