import { type ReactNode, useState } from 'react';
import { Tab, TabList, TabPanel, Tabs as AriaTabs } from 'react-aria-components/Tabs';
import styles from './tabs.module.css';

interface TabsProps {
  label: string;
  /** Each tab's name, with what it shows. */
  panels: Record<string, ReactNode>;
  first?: string | undefined;
  /** A panel that has been shown stays mounted, so that what was typed in it is still there on return. */
  keepsPanels?: boolean;
}

const idOf = (name: string): string => name.replaceAll(' ', '-');

export function Tabs({ label, panels, first, keepsPanels }: TabsProps): ReactNode {
  const [visited, setVisited] = useState(new Set<unknown>([idOf(first ?? Object.keys(panels)[0] ?? '')]));
  return (
    <AriaTabs
      className={styles.tabs}
      defaultSelectedKey={first}
      onSelectionChange={(key) => setVisited(new Set(visited).add(key))}
    >
      <TabList className={styles.list} aria-label={label}>
        {Object.keys(panels).map((name) => (
          <Tab key={name} id={idOf(name)} className={styles.tab}>
            {name}
          </Tab>
        ))}
      </TabList>
      {Object.entries(panels).map(([name, panel]) => (
        <TabPanel
          key={name}
          id={idOf(name)}
          className={styles.panel}
          shouldForceMount={keepsPanels && visited.has(idOf(name))}
        >
          {panel}
        </TabPanel>
      ))}
    </AriaTabs>
  );
}
