import { useState } from 'react';
import { useApi } from '../../core/api.ts';
import { isDevice } from '../../core/device.ts';
import { useView } from '../../core/ui-controller.ts';
import type { View } from '../../core/view.ts';

/**
 * Whether the guide stands in for the inbox. It does while there is no task. A first task does not take
 * the handle's field away: the guide then stays until the owner has chosen a handle or gone elsewhere.
 */
export function useShowsGuide(): boolean {
  const view = useView();
  const isEmpty = useApi('tasks.counts', {})?.all === 0 && view.route === 'waiting' && !isDevice();
  const asksForHandle = useApi('settings.get', {})?.handleChosen === false;
  const [shownIn, setShownIn] = useState<View>();
  if (isEmpty && shownIn !== view) setShownIn(view);
  return isEmpty || (asksForHandle && shownIn === view);
}
