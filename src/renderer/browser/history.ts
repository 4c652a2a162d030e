// Makes the browser's Back, Forward and Reload follow the view. The URL never changes, so no task's id is in its history.
import { isNarrow } from '../core/viewport.ts';
import type { UiController } from '../core/ui-controller.ts';
import type { View } from '../core/view.ts';

/** One entry of the browser's history, whose own state is only its index. */
interface Entry {
  /** Views with one key share an entry. */
  key: string;
  /** Rises with each thing that covers the folder or page. An entry goes when what it stands for is closed. */
  depth: number;
  view: Omit<View, 'checked'>;
}

const STORAGE_KEY = 'history';

function entryOf(ui: UiController): Entry {
  const { checked, ...view } = ui.view.get();
  const layers = [
    view.route === 'search' || (view.section !== null && isNarrow()),
    checked.size > 0,
    view.reading && isNarrow(),
    ui.dialog.get() !== null,
  ];
  const depth = layers.reduce((sum, isOpen, level) => sum + (isOpen ? 2 ** level : 0), 0);
  return { key: JSON.stringify([view.route, view.section, view.filter, depth]), depth, view };
}

export function followHistory(ui: UiController): void {
  const stored = sessionStorage.getItem(STORAGE_KEY);
  const { entries = [], current } = JSON.parse(stored ?? '{}') as { entries?: Entry[]; current?: number };
  let index = 0;
  /** The page has asked the browser to go back, which it does later. */
  let isMoving = false;

  function record(): void {
    if (isMoving) return;
    const entry = entryOf(ui);
    let to = index;
    while (to > 0 && entries[to]!.depth > entry.depth) to--;
    if (entries[to]!.key !== entry.key && entries[to]!.depth <= entry.depth) to++;
    if (to > index) {
      entries.length = to;
      history.pushState(to, '');
    } else if (to < index) {
      isMoving = true;
      history.go(to - index);
    }
    entries[(index = to)] = entry;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ entries, current: index }));
  }

  function restore(to: number): void {
    const { view, key } = entries[to]!;
    index = to;
    if (ui.dialog.get() !== null) ui.close();
    if (entryOf(ui).key === key) return;
    ui.commands.typing.stop();
    // The list's own task may have been answered since, so the selection stays where it has got to.
    const isSameList = ui.view.get().route === view.route && ui.view.get().reading && !view.reading;
    ui.view.set({ ...view, checked: new Map(), ...(isSameList && { taskId: ui.view.get().taskId }) });
  }

  const isKnown = (state: unknown): state is number => typeof state === 'number' && state in entries;
  // Chromium drops an entry's state if the page that says "out of reach" has stood in it.
  const [load] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const first: unknown = history.state ?? (load?.type === 'reload' ? current : null);
  if (isKnown(first)) restore(first);
  else entries.splice(0, Infinity, entryOf(ui));
  history.replaceState(index, '');

  // One action may close a dialog and change the view, which is one step.
  const recordSoon = (): void => queueMicrotask(record);
  ui.view.subscribe(recordSoon);
  ui.dialog.subscribe(recordSoon);
  window.addEventListener('popstate', ({ state }) => {
    if (isMoving) isMoving = false;
    else if (isKnown(state)) restore(state);
    else {
      // A link that differs only in its fragment has made an entry of its own.
      entries.splice(++index, Infinity, entries[index - 1]!);
      history.replaceState(index, '');
    }
    recordSoon();
  });
  recordSoon();
}
