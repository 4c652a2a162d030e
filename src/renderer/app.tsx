import { CircleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import styles from './app.module.css';
import { useApi } from './core/api.ts';
import { useSession } from './core/session.ts';
import { useStore } from './core/store.ts';
import { isListPlace, type Place } from './core/view.ts';
import { Banners } from './features/frame/banners.tsx';
import { Sidebar } from './features/frame/sidebar.tsx';
import { Mail } from './features/list/mail.tsx';
import type * as Rest from './rest.tsx';
import { Boundary } from './ui/boundary.tsx';
import { Empty } from './ui/status.tsx';
import { Toasts } from './ui/toasts.tsx';

function Content({ place, rest }: { place: Place; rest: typeof Rest | undefined }): ReactNode {
  const isNew = useApi('tasks.counts', {})?.all === 0 && place === 'waiting';
  if (isListPlace(place) && !isNew) return <Mail place={place} Reader={rest?.Reader} />;
  const Page = rest?.PAGES[isListPlace(place) ? 'guide' : place];
  return Page && <Page />;
}

function OpenDialog(): ReactNode {
  return useStore(useSession().dialog);
}

export function App({ loading }: { loading: Promise<typeof Rest> }): ReactNode {
  const session = useSession();
  const place = useStore(session.view, (view) => view.place);
  // Suspense would hold the first thread back for 300 ms after its code had come.
  const [rest, setRest] = useState<typeof Rest>();
  useEffect(() => void session.attempt(() => loading.then(setRest)), [session, loading]);
  return (
    <div className={styles.app}>
      {rest && <rest.AppCommands />}
      <Sidebar />
      <main className={styles.main} aria-busy={!rest}>
        <Banners />
        <Boundary
          key={place}
          fallback={(error) => (
            <Empty icon={CircleAlert} title="This view could not be shown" advice={error.message} />
          )}
        >
          <Content place={place} rest={rest} />
        </Boundary>
      </main>
      <OpenDialog />
      <Toasts />
    </div>
  );
}
