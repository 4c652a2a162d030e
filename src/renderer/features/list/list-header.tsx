import { Search, X } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { useApi } from '../../core/api.ts';
import { COMMANDS } from '../../core/commands.ts';
import { focusOn } from '../../core/focus.ts';
import { useSession } from '../../core/session.ts';
import { useStore } from '../../core/store.ts';
import type { ListPlace } from '../../core/view.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { Bar, Spacer, Spoken } from '../../ui/layout.tsx';
import { Switch } from '../../ui/switch.tsx';
import { BulkBar } from '../triage/bulk-bar.tsx';
import styles from './mail.module.css';

function SearchBar(): ReactNode {
  const session = useSession();
  const query = useStore(session.view, (view) => view.query);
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
        onChange={({ target }) => session.go('search', { query: target.value })}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing || (event.key !== 'Enter' && event.key !== 'ArrowDown')) return;
          event.preventDefault();
          focusOn('list');
        }}
      />
      <Button variant="quiet" icon={X} aria-label="Close search" onPress={() => session.go('waiting')} />
    </Bar>
  );
}

function Door(): ReactNode {
  const { commands } = useSession();
  const settings = useApi('settings.get', {});
  const hasDoor = useApi('agents.list', {})?.some((agent) => agent.policy === 'open');
  if (!settings || !hasDoor) return null;
  return (
    <div className={styles.strip}>
      {settings.doorClosed
        ? 'The door is closed to anonymous callers'
        : 'The door is open to anonymous callers'}
      <Spacer />
      <Switch
        label="Let anonymous callers in"
        on={!settings.doorClosed}
        onChange={() => commands.run('app.toggleDoor')}
      />
    </div>
  );
}

export const ListHeader = memo(function ListHeader({ place }: { place: ListPlace }): ReactNode {
  const session = useSession();
  const filter = useStore(session.view, (view) => view.filter);
  const isChoosing = useStore(session.view, (view) => view.checked.size > 0);
  const title = place === 'search' ? 'Search' : COMMANDS[`go.${place}`].label;

  const only = filter.contact ? `From ${filter.contact.name}` : filter.agent && `To ${filter.agent}`;
  return (
    <>
      {(isChoosing || place === 'search') && (
        <Spoken>
          <h1>{title}</h1>
        </Spoken>
      )}
      {isChoosing ? (
        <BulkBar />
      ) : place === 'search' ? (
        <SearchBar />
      ) : (
        <Bar>
          <h1>{title}</h1>
          <Spacer />
          <CommandButton command="list.checkAll" />
          <CommandButton command="list.filter" />
        </Bar>
      )}
      {only && place !== 'search' && (
        <div className={styles.strip}>
          <Button
            className={styles.chip}
            aria-label={`Clear the filter: ${only}`}
            onPress={() => session.go(place, { filter: {} })}
          >
            <bdi>{only}</bdi>
            <X />
          </Button>
        </div>
      )}
      {place === 'requests' && <Door />}
    </>
  );
});
