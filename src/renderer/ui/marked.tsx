import { Fragment, type ReactNode } from 'react';

interface MarkedProps {
  text: string;
  /** Sorted `[start, end)` offsets into `text`. */
  marks: [number, number][];
  /** Rewrites each marked passage. */
  show?: (passage: string) => string;
}

export function Marked({ text, marks, show = String }: MarkedProps): ReactNode {
  return (
    <>
      {marks.map(([start, end], index) => (
        <Fragment key={start}>
          {text.slice(marks[index - 1]?.[1] ?? 0, start)}
          <mark>{show(text.slice(start, end))}</mark>
        </Fragment>
      ))}
      {text.slice(marks.at(-1)?.[1] ?? 0)}
    </>
  );
}
