import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { useUi } from '../core/ui-controller.ts';
import { IconButton } from './button.tsx';
import { classes } from './classes.ts';
import styles from './code.module.css';

const LONGEST_SHOWN = 100_000;

/** Text to read or copy exactly as it is. `what` names it, as in "Address copied". */
export function Code({ what, text, tall }: { what: string; text: string; tall?: boolean }): ReactNode {
  const ui = useUi();
  return (
    <div className={classes(styles.code, tall && styles.tall)}>
      <pre dir="ltr" tabIndex={0}>
        {text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}\n…` : text}
      </pre>
      <IconButton icon={Copy} label={`Copy ${what.toLowerCase()}`} onPress={() => ui.copy(text, what)} />
    </div>
  );
}
