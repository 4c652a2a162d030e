import { QueryClientProvider } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { App } from './app.tsx';
import { read } from './core/api.ts';
import { dropRepeatedGestures } from './core/gestures.ts';
import { bindKeys } from './core/keyboard.ts';
import { followChanges } from './core/live.ts';
import { publishMenus } from './core/menus.ts';
import { UiController, UiContext } from './core/ui-controller.ts';
import { reportHeldAnswers } from './features/frame/held-answers.ts';
import { rowsQuery } from './features/list/use-rows.ts';

const LONGEST_FIRST_PAINT_MS = 200;

/** Starts the inbox, once there is a bridge. `prepare` adds what only the app's window, or only a browser, needs. */
export function startInbox(prepare: (ui: UiController) => void): ReactNode {
  const ui = new UiController();
  prepare(ui);
  followChanges(ui.queries);
  dropRepeatedGestures();
  bindKeys(ui.commands, (text) => ui.hint(text));
  reportHeldAnswers(ui);
  window.addEventListener('focus', () => ui.today.set(new Date().toDateString()));
  window.intray.listen((event) => {
    if (event.type === 'command' && !ui.commands.runFromMenu(event.id)) ui.say('That does not apply here');
    if (event.type === 'open-task') ui.openTask(event.id);
  });

  // Start these calls before the first render, so that they run in parallel with it.
  const firstReads = Promise.all([
    ui.queries.prefetchInfiniteQuery(rowsQuery({ route: 'waiting', query: '', filter: {} })),
    ...(['tasks.counts', 'status.get', 'settings.get', 'agents.list'] as const).map((name) =>
      ui.queries.prefetchQuery(read(name, {})),
    ),
  ]);
  const loading = firstReads
    .then(() => new Promise((painted) => requestIdleCallback(painted, { timeout: LONGEST_FIRST_PAINT_MS })))
    .then(() => import('./deferred.tsx'));
  void ui.attempt(() => loading.then(publishMenus));

  return (
    <UiContext value={ui}>
      <QueryClientProvider client={ui.queries}>
        <App loading={loading} />
      </QueryClientProvider>
    </UiContext>
  );
}
