import { type RefObject, useEffect, useRef } from 'react';
import type { Row } from '../../core/view.ts';

const MOST_MARKED = 200;

/** Scrolls to a match deep in a long message, once the thread has settled on that message. */
function reveal(scroller: HTMLElement, { startContainer, startOffset }: AbstractRange): void {
  requestIdleCallback(
    () => {
      if (!startContainer.isConnected) return;
      const range = new Range();
      range.setStart(startContainer, startOffset);
      const { top, bottom } = range.getBoundingClientRect();
      const view = scroller.getBoundingClientRect();
      if (top < view.top || bottom > view.bottom) scroller.scrollBy(0, top - view.top - view.height / 3);
    },
    { timeout: 200 },
  );
}

/** Marks the words that a search matched, and scrolls to the first. Chromium paints over the text, which stays as React drew it. */
export function useHighlight(
  container: RefObject<HTMLElement | null>,
  hit: Row['hit'],
  matchedIndex: number | undefined,
): void {
  const revealed = useRef<string>(undefined);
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
    const message = container.current.querySelector(`[data-index="${matchedIndex}"]`);
    const first = [...found].find((range) => message?.contains(range.startContainer));
    const search = `${hit?.entry} ${pattern.source}`;
    if (first && revealed.current !== search) {
      revealed.current = search;
      reveal(container.current, first);
    }
    return () => void CSS.highlights.delete('found');
  });
}
