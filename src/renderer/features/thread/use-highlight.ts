import { type RefObject, useEffect } from 'react';
import type { Row } from '../../core/view.ts';

const MOST_MARKED = 200;

/** Marks in the thread the words that a search matched. Chromium paints over the text, which stays as React drew it. */
export function useHighlight(container: RefObject<HTMLElement | null>, hit: Row['hit']): void {
  // Runs after every render, since scrolling mounts other messages.
  useEffect(() => {
    const words = hit?.passage.marks.map(([start, end]) => RegExp.escape(hit.passage.text.slice(start, end)));
    if (!words?.length || !container.current) return undefined;
    const pattern = new RegExp(words.join('|'), 'gi');
    const found = new Highlight();
    const texts = document.createTreeWalker(container.current, NodeFilter.SHOW_TEXT);
    for (let text = texts.nextNode(); text && found.size < MOST_MARKED; text = texts.nextNode())
      for (const { index, 0: word } of text.nodeValue!.matchAll(pattern).take(MOST_MARKED))
        found.add(
          new StaticRange({
            startContainer: text,
            startOffset: index,
            endContainer: text,
            endOffset: index + word.length,
          }),
        );
    CSS.highlights.set('found', found);
    return () => void CSS.highlights.delete('found');
  });
}
