import '@fontsource-variable/inter/wght.css';
import './theme.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { App } from './app.tsx';
import { bindKeys, publishMenus } from './core/keyboard.ts';
import { followChanges } from './core/live.ts';
import { Session, SessionContext } from './core/session.ts';

const session = new Session();
followChanges(session.queries);
bindKeys(session.commands);
window.intray.listen((event) => {
  if (event.type === 'command') session.commands.runFromMenu(event.id);
  if (event.type === 'open-task') session.openTask(event.id);
});
void session.attempt(publishMenus);

createRoot(document.querySelector('#root')!).render(
  <SessionContext value={session}>
    <QueryClientProvider client={session.queries}>
      <App />
    </QueryClientProvider>
  </SessionContext>,
);
