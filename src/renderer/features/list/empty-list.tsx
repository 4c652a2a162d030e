import { Search, SearchX, Tag } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { type CommandId, COMMANDS } from '../../core/commands.ts';
import { focusOn } from '../../core/focus.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import type { ListRoute } from '../../core/view.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { Empty } from '../../ui/status.tsx';
import styles from './mail.module.css';

const EMPTY: Record<
  Exclude<ListRoute, 'search'>,
  [title: string, advice: string, next?: [CommandId, string]]
> = {
  waiting: [
    'Nothing is waiting for you',
    'New tasks appear here as they arrive.',
    ['app.invite', 'Invite a contact'],
  ],
  drafts: [
    'No drafts to review',
    'Attach a local agent and it drafts replies, which wait here until you send them.',
    ['go.agents', 'Set up a responder'],
  ],
  requests: [
    'No requests',
    'Tasks from strangers and screened contacts wait here, out of your agents’ sight, until you approve them.',
  ],
  asked: [
    'You are waiting for nobody',
    'When you ask a sender a question, the task waits here for their answer.',
  ],
  snoozed: ['Nothing is snoozed', 'Snooze a task to put it away until later.'],
  sent: [
    'You have sent no tasks',
    'Write to any A2A address, and follow the answer here.',
    ['app.compose', 'New task'],
  ],
  done: ['Nothing is done yet', 'Tasks that were answered, declined or canceled are kept here.'],
  all: ['No tasks yet', 'Give someone your address and a key.', ['app.invite', 'Invite a contact']],
};

const OPERATORS = {
  'from:': 'a contact',
  'agent:': 'one of your agents',
  'label:': 'one of your labels',
  'priority:': 'high, normal or low',
  'is:': 'unread, waiting, done, sent…',
  'has:file': 'with an attachment',
  'after:': '2026-12-01, yesterday or 7d',
  'before:': 'a date, likewise',
};

function SearchTips({ query, problem }: { query: string; problem: string | undefined }): ReactNode {
  const ui = useUi();
  function add(operator: string): void {
    ui.go('search', { query: `${query.trim()} ${operator}`.trimStart() });
    focusOn('search');
  }
  return (
    <Empty
      icon={query.trim() ? SearchX : Search}
      title={query.trim() ? 'Nothing matches' : 'Search every task'}
      advice={problem ?? 'Type words or a "quoted phrase", and narrow it with these.'}
    >
      <div className={styles.operators}>
        {Object.entries(OPERATORS).map(([operator, meaning]) => (
          <Fragment key={operator}>
            <Button onPress={() => add(operator)}>{operator}</Button>
            <span>{meaning}</span>
          </Fragment>
        ))}
      </div>
    </Empty>
  );
}

export function EmptyList({ route, problem }: { route: ListRoute; problem: string | undefined }): ReactNode {
  const ui = useUi();
  const { query, filter } = useView();
  if (route === 'search') return <SearchTips query={query} problem={problem} />;
  const { icon } = COMMANDS[`go.${route}`];
  if (filter.label)
    return route === 'all' ? (
      <Empty icon={Tag} title="No task has this label" advice="Choose Label in a task’s menu to add it." />
    ) : (
      <Empty icon={Tag} title="Nothing with this label is waiting" advice="Its other tasks are under All." />
    );
  if (filter.agent || filter.contact)
    return (
      <Empty icon={icon} title="Nothing matches the filter" advice="There may be more in another folder.">
        <Button onPress={() => ui.go(route, { filter: {} })}>Clear the filter</Button>
      </Empty>
    );
  const [title, advice, next] = EMPTY[route];
  return (
    <Empty icon={icon} title={title} advice={advice}>
      {next && <CommandButton command={next[0]}>{next[1]}</CommandButton>}
    </Empty>
  );
}
