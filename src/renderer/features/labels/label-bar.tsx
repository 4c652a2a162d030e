import { Ellipsis } from 'lucide-react';
import type { ReactNode } from 'react';
import { useUi } from '../../core/ui-controller.ts';
import type { ListRoute } from '../../core/view.ts';
import { Button } from '../../ui/button.tsx';
import { Bar, Spacer } from '../../ui/layout.tsx';
import { DropMenu, useCommandChoices } from '../../ui/picker.tsx';
import styles from './labels.module.css';

const FOLDERS = [
  ['waiting', 'Waiting'],
  ['all', 'All'],
] as const;

/** The heading of a label's list. */
export function LabelBar({ label, route }: { label: string; route: ListRoute }): ReactNode {
  const ui = useUi();
  return (
    <Bar>
      <h1 className={styles.heading} dir="auto">
        {label}
      </h1>
      <Spacer />
      <div className={styles.folders}>
        {FOLDERS.map(([folder, name]) => (
          <Button
            key={folder}
            variant="quiet"
            aria-pressed={folder === route}
            onPress={() => ui.go(folder, { filter: { label } })}
          >
            {name}
          </Button>
        ))}
      </div>
      <DropMenu choices={useCommandChoices(['list.checkAll', 'label.rename', 'label.delete'])}>
        <Button variant="quiet" icon={Ellipsis} aria-label="More for this label" />
      </DropMenu>
    </Bar>
  );
}
