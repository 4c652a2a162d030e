import { CircleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import styles from './app.module.css';
import { call } from './core/api.ts';
import { useUi } from './core/ui-controller.ts';
import { useAtom } from './core/atom.ts';
import { useIsPhone } from './core/viewport.ts';
import { isListRoute, type Route } from './core/view.ts';
import { Banners } from './features/frame/banners.tsx';
import { Sidebar } from './features/frame/sidebar.tsx';
import { TabBar } from './features/frame/tab-bar.tsx';
import { useShowsGuide } from './features/guide/use-shows-guide.ts';
import { Mail } from './features/list/mail.tsx';
import type * as Deferred from './deferred.tsx';
import { Boundary } from './ui/boundary.tsx';
import { Empty } from './ui/status.tsx';
import { Toasts } from './ui/toasts.tsx';

function Content({ route, deferred }: { route: Route; deferred: typeof Deferred | undefined }): ReactNode {
  const showsGuide = useShowsGuide();
  if (isListRoute(route) && !showsGuide) return <Mail route={route} Reader={deferred?.Reader} />;
  const Page = deferred?.PAGES[isListRoute(route) ? 'guide' : route];
  return Page && <Page />;
}

function OpenDialog(): ReactNode {
  return useAtom(useUi().dialog);
}

interface AppProps {
  loading: Promise<typeof Deferred>;
}

export function App({ loading }: AppProps): ReactNode {
  const ui = useUi();
  const route = useAtom(ui.view, (view) => view.route);
  const isPhone = useIsPhone();
  // Not Suspense, which would delay the first thread by 300 ms after its code had loaded.
  const [deferred, setDeferred] = useState<typeof Deferred>();
  useEffect(() => void ui.attempt(() => loading.then(setDeferred)), [ui, loading]);
  useEffect(() => void (deferred && ui.attempt(() => call('desktop.ready', {}))), [ui, deferred]);
  return (
    <>
      <div className={styles.app}>
        {deferred && <deferred.AppCommands />}
        {!isPhone && <Sidebar />}
        <main className={styles.main} aria-busy={!deferred}>
          {window.intray.device?.notice}
          <Banners />
          <Boundary
            key={route}
            fallback={(error) => (
              <Empty icon={CircleAlert} title="This view could not be shown" advice={error.message} />
            )}
          >
            <Content route={route} deferred={deferred} />
          </Boundary>
        </main>
        {isPhone && <TabBar />}
      </div>
      <OpenDialog />
      <Toasts />
    </>
  );
}
