import { Search, SquarePen } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { Button as AriaButton } from 'react-aria-components/Button';
import { useApi, useApiKeepingPrevious } from '../../core/api.ts';
import { type CommandId, COMMANDS } from '../../core/commands.ts';
import { mayRun } from '../../core/device.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useAtom } from '../../core/atom.ts';
import { isTouch } from '../../core/viewport.ts';
import type { Route } from '../../core/view.ts';
import { CommandButton, IconButton, Tip } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { Light } from '../../ui/status.tsx';
import { type OwnList, useOwnLists } from './own-lists.ts';
import { reachOf } from './reach.ts';
import styles from './sidebar.module.css';

interface LinkProps {
  to: Exclude<Route, 'search'>;
  count?: number | undefined;
  /** The count is of things that wait for the owner. */
  pressing?: boolean;
}

interface SidebarLinkProps extends OwnList {
  command?: CommandId;
  /** In a narrow window its count is a dot, even though it is not pressing. */
  notable?: boolean;
}

function SidebarLink({
  name,
  icon: Icon,
  count,
  pressing,
  notable,
  command,
  isShownIn,
  open,
}: SidebarLinkProps): ReactNode {
  const isCurrent = useAtom(useUi().view, isShownIn);
  return (
    <Tip label={name} command={command} placement="right">
      <AriaButton
        className={styles.link}
        data-initials={command ? undefined : Array.from(name).slice(0, 2).join('')}
        aria-current={isCurrent ? 'page' : undefined}
        aria-label={count ? `${name}, ${count}` : name}
        onPress={open}
      >
        <Icon />
        <span className={styles.label}>
          <bdi>{name}</bdi>
        </span>{' '}
        {count && (
          <span className={classes(styles.count, pressing && styles.pressing, notable && styles.notable)}>
            {count}
          </span>
        )}
      </AriaButton>
    </Tip>
  );
}

const RouteLink = memo(function RouteLink({ to, count, pressing = false }: LinkProps): ReactNode {
  const ui = useUi();
  const command = `go.${to}` as const;
  if (!mayRun(command)) return null;
  return (
    <SidebarLink
      id={to}
      name={COMMANDS[command].label}
      icon={COMMANDS[command].icon}
      command={command}
      count={count ? count.toLocaleString() : ''}
      pressing={pressing}
      notable={to === 'requests'}
      isShownIn={(view) => view.route === to && view.filter.label === undefined}
      open={() => ui.go(to)}
    />
  );
});

function OwnLists(): ReactNode {
  const lists = useOwnLists();
  if (lists.length === 0) return null;
  return (
    <div className={styles.group} role="group" aria-label="Labels and saved searches">
      {lists.map((list) => (
        <SidebarLink key={list.id} {...list} />
      ))}
    </div>
  );
}

function Folders(): ReactNode {
  const filter = useAtom(useUi().view, (view) => view.filter);
  const counts = useApiKeepingPrevious('tasks.counts', { agent: filter.agent, contact: filter.contact?.id });
  // A sent task moves to the top when it changes, so the first page is enough to count those that need attention.
  const sent = useApi('tasks.list', { folder: 'sent' }, Boolean(counts?.sent))?.items;
  const news = sent?.filter(
    ({ unread, outbox }) => unread || outbox === 'review' || outbox === 'stuck',
  ).length;
  return (
    <div className={styles.group}>
      <RouteLink to="waiting" count={counts?.waiting} pressing />
      <RouteLink to="drafts" count={counts?.drafts} pressing />
      <RouteLink to="requests" count={counts?.requests} />
      <RouteLink to="asked" count={counts?.asked} />
      <RouteLink to="snoozed" count={counts?.snoozed} />
      <RouteLink to="sent" count={news} pressing />
      <RouteLink to="done" />
      <RouteLink to="all" />
    </div>
  );
}

export const Sidebar = memo(function Sidebar(): ReactNode {
  const ui = useUi();
  const status = useApi('status.get', {});
  const reach = status && reachOf(status);
  return (
    <nav className={styles.sidebar} aria-label="Intray">
      <div className={styles.top}>
        <Tip label="Copy my address">
          <AriaButton className={styles.owner} onPress={() => ui.commands.run('app.copyAddress')}>
            <span className={styles.mark} aria-hidden>
              @
            </span>
            <span className={styles.label}>{status?.handle ?? 'Intray'}</span>
          </AriaButton>
        </Tip>
        {isTouch() && <CommandButton command="app.palette" />}
        <IconButton
          icon={Search}
          label="Search"
          command="app.search"
          onPress={() => ui.commands.run('app.search')}
        />
        <IconButton
          icon={SquarePen}
          label="New task"
          variant="plain"
          command="app.compose"
          onPress={() => ui.commands.run('app.compose')}
        />
      </div>
      <Folders />
      <OwnLists />
      <div className={styles.group}>
        <RouteLink to="contacts" />
        <RouteLink to="agents" />
        <RouteLink to="deliveries" />
        <RouteLink to="refusals" />
        <RouteLink to="activity" />
      </div>
      <div className={classes(styles.group, styles.bottom)}>
        {status?.publicAddress === null && <RouteLink to="guide" />}
        <RouteLink to="settings" />
        {reach && (
          <Tip label={reach.detail} placement="right">
            <AriaButton
              className={classes(styles.link, styles.reach)}
              aria-label={`Address: ${reach.label}`}
              onPress={() => ui.go('settings', { section: 'address' })}
            >
              <Light tone={reach.tone} />
              <span className={styles.label}>{reach.label}</span>
            </AriaButton>
          </Tip>
        )}
      </div>
    </nav>
  );
});
