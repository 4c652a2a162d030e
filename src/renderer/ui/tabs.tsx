import type { ReactNode } from 'react';
import { Tab, TabList, TabPanel, Tabs as AriaTabs } from 'react-aria-components/Tabs';
import styles from './tabs.module.css';

interface TabsProps {
  label: string;
  /** Each tab's name, with what it shows. */
  panels: Record<string, ReactNode>;
  first?: string | undefined;
}

export function Tabs({ label, panels, first }: TabsProps): ReactNode {
  return (
    <AriaTabs className={styles.tabs} defaultSelectedKey={first}>
      <TabList className={styles.list} aria-label={label}>
        {Object.keys(panels).map((name) => (
          <Tab key={name} id={name.replaceAll(' ', '-')} className={styles.tab}>
            {name}
          </Tab>
        ))}
      </TabList>
      {Object.entries(panels).map(([name, panel]) => (
        <TabPanel key={name} id={name.replaceAll(' ', '-')} className={styles.panel}>
          {panel}
        </TabPanel>
      ))}
    </AriaTabs>
  );
}
