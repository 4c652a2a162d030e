import { useState } from 'react';
import { useApi } from '../../core/api.ts';
import { isDevice } from '../../core/device.ts';
import { closest } from '../../core/typing.ts';
import { useView } from '../../core/ui-controller.ts';
import type { View } from '../../core/view.ts';

/**
 * Whether the guide stands in for the inbox. It does while there is no task. A first task shows at
 * once, unless the owner is in the handle's form: the guide then stays until they have chosen one or gone elsewhere.
 */
export function useShowsGuide(): boolean {
  const view = useView();
  const isEmpty = useApi('tasks.counts', {})?.all === 0 && view.route === 'waiting' && !isDevice();
  const asksForHandle = useApi('settings.get', {})?.handleChosen === false;
  const [shownIn, setShownIn] = useState<View>();
  if (isEmpty && shownIn !== view) setShownIn(view);
  if (!isEmpty && shownIn && !closest(document.activeElement, 'main form')) setShownIn(undefined);
  return isEmpty || (asksForHandle && shownIn === view);
}
