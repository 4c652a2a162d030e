import { ArrowLeft } from 'lucide-react';
import { type ReactNode, useEffect, useLayoutEffect, useRef } from 'react';
import { isTouch, useIsPhone } from '../core/viewport.ts';
import { isTextField } from '../core/typing.ts';
import { useUi, useView } from '../core/ui-controller.ts';
import { useCommands } from '../core/use-commands.ts';
import { Button } from './button.tsx';
import { classes } from './classes.ts';
import { BareSelect } from './form.tsx';
import { Bar, Spacer } from './layout.tsx';
import styles from './page.module.css';

interface PageProps {
  title: string;
  actions?: ReactNode;
  /** A column of sections or records to choose from. */
  index?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}

export function Page({ title, actions, index, wide, children }: PageProps): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const ui = useUi();
  const { section } = useView();
  // A phone shows the index, or what was chosen in it.
  const isOnePane = useIsPhone() && isTouch() && index !== undefined;
  // The focused view has just unmounted, so take the focus, unless one of this page's fields has it.
  useEffect(() => {
    if (document.activeElement === document.body) scroller.current?.focus({ focusVisible: false });
  });
  useCommands({
    'list.back': () => {
      if (isTextField(document.activeElement)) scroller.current?.focus({ focusVisible: false });
    },
  });

  return (
    <div className={styles.page}>
      <Bar>
        {isOnePane && section !== null && (
          <Button
            className={styles.back}
            variant="quiet"
            icon={ArrowLeft}
            aria-label="Back to the list"
            onPress={() => ui.show({ section: null })}
          />
        )}
        <h1>{title}</h1>
        <Spacer />
        {actions}
      </Bar>
      <div
        className={classes(
          styles.columns,
          isOnePane && (section === null ? styles.onlyIndex : styles.onlyContent),
        )}
      >
        {index}
        <section key={section} ref={scroller} className={styles.scroller} aria-label={title} tabIndex={0}>
          <div className={classes(styles.content, wide && styles.wide)}>{children}</div>
        </section>
      </div>
    </div>
  );
}

interface IndexProps {
  label: string;
  current: string | undefined;
  items: { id: string; content: ReactNode }[];
  children?: ReactNode;
}

/** Chooses the view's `section`. */
export function Index({ label, current, items, children }: IndexProps): ReactNode {
  const ui = useUi();
  const step = (by: number) => () => {
    const next = items[items.findIndex(({ id }) => id === current) + by];
    if (next) ui.show({ section: next.id });
  };
  const nav = useRef<HTMLElement>(null);
  useEffect(() => {
    if (current) nav.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' });
  }, [current]);
  useCommands({ 'list.next': step(1), 'list.previous': step(-1) });
  return (
    <nav ref={nav} className={styles.index} aria-label={label}>
      {children}
      {items.map(({ id, content }) => (
        <button key={id} type="button" aria-current={id === current} onClick={() => ui.show({ section: id })}>
          {content}
        </button>
      ))}
    </nav>
  );
}

/** A name with a quieter line below it. */
export function TwoLines({ title, detail }: { title: string; detail: ReactNode }): ReactNode {
  return (
    <span className={styles.twoLines}>
      <bdi>{title}</bdi>
      <small>{detail}</small>
    </span>
  );
}

interface SectionProps {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  /** The section is the first on its page, and its title is the page's heading. */
  leads?: boolean;
  children?: ReactNode;
}

export function Section({ title, about, actions, leads, children }: SectionProps): ReactNode {
  return (
    <div className={styles.section}>
      <div className={styles.heading}>
        <div>
          <h2 className={classes(leads && styles.leads)}>
            <bdi>{title}</bdi>
          </h2>
          {about && <p>{about}</p>}
        </div>
        {actions}
      </div>
      {children}
    </div>
  );
}

/** A box whose children are its rows. */
export function Card({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.card}>{children}</div>;
}

/** A row of a card: what it is about, and its controls. */
export function Setting({ title, about, children }: Omit<SectionProps, 'actions' | 'leads'>): ReactNode {
  return (
    <div className={styles.setting}>
      <div>
        <bdi>{title}</bdi>
        {about && <p>{about}</p>}
      </div>
      {children}
    </div>
  );
}

interface ChoiceSettingProps<Value extends string> {
  title: string;
  options: Record<Value, [name: string, meaning: string]>;
  value: Value;
  onChange: (value: Value) => void;
}

/** A setting with a description of its current value. */
export function ChoiceSetting<Value extends string>({
  title,
  options,
  value,
  onChange,
}: ChoiceSettingProps<Value>): ReactNode {
  const names = Object.entries<[string, string]>(options).map(([option, [name]]) => [option, name]);
  return (
    <Setting title={title} about={options[value][1]}>
      <BareSelect
        aria-label={title}
        options={Object.fromEntries(names) as Record<Value, string>}
        value={value}
        onChange={onChange}
      />
    </Setting>
  );
}

/** A row of a card that leads somewhere. */
export function CardLink({
  title,
  onPress,
  children,
}: {
  title: string;
  onPress: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <button type="button" className={styles.link} onClick={onPress}>
      <span>
        <bdi>{title}</bdi>
      </span>
      {children}
    </button>
  );
}

interface TableProps {
  label: string;
  columns: ReactNode[];
  children: ReactNode;
}

export function Table({ label, columns, children }: TableProps): ReactNode {
  const table = useRef<HTMLTableElement>(null);
  // On a phone each row is a block, whose cells carry their columns' names.
  useLayoutEffect(() => {
    for (const cell of table.current!.querySelectorAll('td')) {
      const column = columns[cell.cellIndex];
      if (typeof column === 'string') cell.dataset.column = column;
    }
  });
  return (
    <section className={styles.table} aria-label={label} tabIndex={0}>
      <table ref={table}>
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th key={index}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </section>
  );
}
