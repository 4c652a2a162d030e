import type { ReactNode } from 'react';
import { COMMAND_IDS, COMMANDS, GROUPS } from '../../core/commands.ts';
import { mayRun } from '../../core/device.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Keys } from '../../ui/keys.tsx';
import styles from './frame.module.css';

export function Help(): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" wide>
      <div className={styles.help}>
        {Object.entries(GROUPS).map(([group, title]) => (
          <section key={group}>
            <h3>{title}</h3>
            <dl>
              {COMMAND_IDS.filter(
                (id) => COMMANDS[id].group === group && COMMANDS[id].keys && mayRun(id),
              ).map((id) => (
                <div key={id}>
                  <dt>{COMMANDS[id].label.replace('…', '')}</dt>
                  <dd>
                    <Keys command={id} spoken />
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Dialog>
  );
}
