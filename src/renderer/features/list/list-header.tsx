import { Search, X } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { useApi } from '../../core/api.ts';
import { COMMANDS } from '../../core/commands.ts';
import { mayRun } from '../../core/device.ts';
import { focusOn } from '../../core/focus.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useAtom } from '../../core/atom.ts';
import type { ListRoute } from '../../core/view.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { Bar, Spacer, ScreenReaderOnly } from '../../ui/layout.tsx';
import { Switch } from '../../ui/switch.tsx';
import { LabelBar } from '../labels/label-bar.tsx';
import { BulkBar } from '../triage/bulk-bar.tsx';
import styles from './mail.module.css';

function SearchBar(): ReactNode {
  const ui = useUi();
  const query = useAtom(ui.view, (view) => view.query);
  return (
    <Bar>
      <Search className={styles.searchIcon} />
      <input
        id="search"
        className={styles.search}
        role="searchbox"
        aria-label="Search"
        placeholder="Search all tasks"
        dir="auto"
        spellCheck={false}
        value={query}
        onChange={({ target }) => ui.go('search', { query: target.value })}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
          event.preventDefault();
          focusOn('list');
        }}
      />
      <CommandButton command="search.makeRule" />
      <CommandButton command="search.save" />
      <CommandButton command="search.edit" />
      <CommandButton command="search.delete" />
      <Button variant="quiet" icon={X} aria-label="Close search" onPress={() => ui.closeSearch()} />
    </Bar>
  );
}

function DoorSwitch(): ReactNode {
  const { commands } = useUi();
  const settings = useApi('settings.get', {});
  const hasOpenAgent = useApi('agents.list', {})?.some((agent) => agent.policy === 'open');
  if (!settings || !hasOpenAgent) return null;
  return (
    <div className={styles.strip}>
      {settings.doorClosed
        ? 'The door is closed to anonymous callers'
        : 'The door is open to anonymous callers'}
      <Spacer />
      {mayRun('app.toggleDoor') && (
        <Switch
          label="Let anonymous callers in"
          on={!settings.doorClosed}
          onChange={() => commands.run('app.toggleDoor')}
        />
      )}
    </div>
  );
}

export const ListHeader = memo(function ListHeader({ route }: { route: ListRoute }): ReactNode {
  const ui = useUi();
  const filter = useAtom(ui.view, (view) => view.filter);
  const isChoosing = useAtom(ui.view, (view) => view.checked.size > 0);
  const title = route === 'search' ? 'Search' : (filter.label ?? COMMANDS[`go.${route}`].label);

  const only = filter.contact ? `From ${filter.contact.name}` : filter.agent && `To ${filter.agent}`;
  return (
    <>
      {(isChoosing || route === 'search') && (
        <ScreenReaderOnly>
          <h1>{title}</h1>
        </ScreenReaderOnly>
      )}
      {isChoosing ? (
        <BulkBar />
      ) : route === 'search' ? (
        <SearchBar />
      ) : filter.label ? (
        <LabelBar label={filter.label} route={route} />
      ) : (
        <Bar>
          <h1>{title}</h1>
          <Spacer />
          <CommandButton command="list.checkAll" />
          <CommandButton command="list.filter" />
        </Bar>
      )}
      {only && route !== 'search' && (
        <div className={styles.strip}>
          <Button
            className={styles.chip}
            aria-label={`Clear the filter: ${only}`}
            onPress={() => ui.go(route, { filter: {} })}
          >
            <bdi>{only}</bdi>
            <X />
          </Button>
        </div>
      )}
      {route === 'requests' && <DoorSwitch />}
    </>
  );
});
