import { CircleAlert } from 'lucide-react';
import type { ComponentType, ReactNode } from 'react';
import styles from './app.module.css';
import { useApi } from './core/api.ts';
import { useSession } from './core/session.ts';
import { useStore } from './core/store.ts';
import { isListPlace, type PagePlace, type Place } from './core/view.ts';
import { Activity } from './features/activity/activity.tsx';
import { Agents } from './features/agents/agents.tsx';
import { Contacts } from './features/contacts/contacts.tsx';
import { Refusals } from './features/contacts/refusals.tsx';
import { Deliveries } from './features/deliveries/deliveries.tsx';
import { Banners } from './features/frame/banners.tsx';
import { Sidebar } from './features/frame/sidebar.tsx';
import { useAppCommands } from './features/frame/use-app-commands.tsx';
import { Guide } from './features/guide/guide.tsx';
import { Mail } from './features/list/mail.tsx';
import { Settings } from './features/settings/settings.tsx';
import { Boundary } from './ui/boundary.tsx';
import { Empty } from './ui/status.tsx';
import { Toasts } from './ui/toasts.tsx';

const PAGES: Record<PagePlace, ComponentType> = {
  contacts: Contacts,
  agents: Agents,
  deliveries: Deliveries,
  refusals: Refusals,
  activity: Activity,
  settings: Settings,
  guide: Guide,
};

function Content({ place }: { place: Place }): ReactNode {
  const counts = useApi('tasks.counts', {});
  if (place === 'waiting' && counts?.all === 0) return <Guide />;
  if (isListPlace(place)) return <Mail place={place} />;
  const Page = PAGES[place];
  return <Page />;
}

function OpenDialog(): ReactNode {
  return useStore(useSession().dialog);
}

export function App(): ReactNode {
  const place = useStore(useSession().view, (view) => view.place);
  useAppCommands();
  return (
    <div className={styles.app}>
      <Sidebar />
      <main className={styles.main}>
        <Banners />
        <Boundary
          key={place}
          fallback={(error) => (
            <Empty icon={CircleAlert} title="This view could not be shown" advice={error.message} />
          )}
        >
          <Content place={place} />
        </Boundary>
      </main>
      <OpenDialog />
      <Toasts />
    </div>
  );
}
