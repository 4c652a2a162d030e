// The lists that the owner has made, as the sidebar and the palette offer them.
import { Bookmark, type LucideIcon, Tag } from 'lucide-react';
import { useApi } from '../../core/api.ts';
import { focusOn } from '../../core/focus.ts';
import { useUi } from '../../core/ui-controller.ts';
import type { View } from '../../core/view.ts';

export interface OwnList {
  id: string;
  name: string;
  icon: LucideIcon;
  /** Empty when there is nothing to count. */
  count: string;
  /** The count is of tasks that wait for the owner. */
  pressing: boolean;
  isShownIn: (view: View) => boolean;
  open: () => void;
}

export function useOwnLists(): OwnList[] {
  const ui = useUi();
  const labels = useApi('labels.list', {}) ?? [];
  const searches = useApi('searches.list', {}) ?? [];
  const counts = useApi('searches.counts', {}, searches.length > 0);
  return [
    ...labels.map(({ id, name, waiting }): OwnList => ({
      id,
      name,
      icon: Tag,
      count: waiting > 0 ? waiting.toLocaleString() : '',
      pressing: true,
      isShownIn: (view) => view.filter.label === name,
      open() {
        ui.go(waiting > 0 ? 'waiting' : 'all', { filter: { label: name } });
        focusOn('list');
      },
    })),
    ...searches.map(({ id, name, query }): OwnList => {
      const { count = 0, isCapped = false } = counts?.[id] ?? {};
      return {
        id,
        name,
        icon: Bookmark,
        count: count > 0 ? `${count}${isCapped ? '+' : ''}` : '',
        pressing: false,
        isShownIn: (view) => view.route === 'search' && view.query.trim() === query,
        open() {
          ui.go('search', { query, section: id });
          focusOn('list');
        },
      };
    }),
  ];
}
