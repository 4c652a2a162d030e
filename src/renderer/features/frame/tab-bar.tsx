import { type LucideIcon, Menu } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Button as AriaButton } from 'react-aria-components/Button';
import { Dialog } from 'react-aria-components/Dialog';
import { useApi } from '../../core/api.ts';
import { useAtom } from '../../core/atom.ts';
import { type CommandId, COMMANDS } from '../../core/commands.ts';
import { useUi } from '../../core/ui-controller.ts';
import { isListRoute } from '../../core/view.ts';
import { Sheet } from '../../ui/dialog.tsx';
import { Sidebar } from './sidebar.tsx';
import styles from './tab-bar.module.css';

interface TabProps {
  icon: LucideIcon;
  label: string;
  count?: number | undefined;
  isCurrent: boolean;
  onPress: () => void;
}

function Tab({ icon: Icon, label, count, isCurrent, onPress }: TabProps): ReactNode {
  return (
    <AriaButton
      className={styles.tab}
      aria-current={isCurrent ? 'page' : undefined}
      aria-label={count ? `${label}, ${count}` : label}
      onPress={onPress}
    >
      <Icon />
      {label} {count ? <span className={styles.count}>{count > 99 ? '99+' : count}</span> : null}
    </AriaButton>
  );
}

/** The sidebar, drawn over the page until something in it is chosen. */
function Drawer(): ReactNode {
  const ui = useUi();
  useEffect(() => ui.view.subscribe(() => ui.view.get().taskId === null && ui.dialog.set(null)), [ui]);
  return (
    <Sheet side>
      <Dialog className={styles.drawer} aria-label="Menu">
        <Sidebar />
      </Dialog>
    </Sheet>
  );
}

/** Stands in for the sidebar on a phone. An open task has the whole screen. */
export function TabBar(): ReactNode {
  const ui = useUi();
  // A label's list is reached from the menu.
  const route = useAtom(ui.view, (view) => (view.filter.label === undefined ? view.route : 'label'));
  const isReading = useAtom(
    ui.view,
    (view) => isListRoute(view.route) && view.reading && view.taskId !== null,
  );
  const counts = useApi('tasks.counts', {});
  if (isReading) return null;
  const command = (id: CommandId): Pick<TabProps, 'icon' | 'label' | 'onPress'> => ({
    icon: COMMANDS[id].icon,
    label: COMMANDS[id].label.replace('…', ''),
    onPress: () => ui.commands.run(id),
  });
  return (
    <nav className={styles.bar} aria-label="Main">
      <Tab {...command('go.waiting')} count={counts?.waiting} isCurrent={route === 'waiting'} />
      <Tab {...command('go.requests')} count={counts?.requests} isCurrent={route === 'requests'} />
      <Tab {...command('app.search')} isCurrent={route === 'search'} />
      <Tab {...command('app.compose')} isCurrent={false} />
      <Tab
        icon={Menu}
        label="Menu"
        isCurrent={!['waiting', 'requests', 'search'].includes(route)}
        onPress={() => ui.open(<Drawer />)}
      />
    </nav>
  );
}
