import '@fontsource-variable/inter/wght.css';
import './theme.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { App } from './app.tsx';
import { read } from './core/api.ts';
import { bindKeys, publishMenus } from './core/keyboard.ts';
import { followChanges } from './core/live.ts';
import { Session, SessionContext } from './core/session.ts';
import { rowsQuery } from './features/list/use-rows.ts';

const LONGEST_FIRST_PAINT_MS = 200;

const session = new Session();
followChanges(session.queries);
bindKeys(session.commands);
window.addEventListener('focus', () => session.today.set(new Date().toDateString()));
window.intray.listen((event) => {
  if (event.type === 'command' && !session.commands.runFromMenu(event.id))
    session.say('That does not apply here');
  if (event.type === 'open-task') session.openTask(event.id);
});

// Asked for before anything is drawn, so that the answers travel while React works.
const firstReads = Promise.all([
  session.queries.prefetchInfiniteQuery(rowsQuery({ place: 'waiting', query: '', filter: {} })),
  ...(['tasks.counts', 'status.get', 'settings.get', 'agents.list'] as const).map((name) =>
    session.queries.prefetchQuery(read(name, {})),
  ),
]);
const loading = firstReads
  .then(() => new Promise((painted) => requestIdleCallback(painted, { timeout: LONGEST_FIRST_PAINT_MS })))
  .then(() => import('./rest.tsx'));
void session.attempt(() => loading.then(publishMenus));

createRoot(document.querySelector('#root')!).render(
  <SessionContext value={session}>
    <QueryClientProvider client={session.queries}>
      <App loading={loading} />
    </QueryClientProvider>
  </SessionContext>,
);
