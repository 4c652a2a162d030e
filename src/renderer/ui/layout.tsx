import type { ReactNode } from 'react';
import { classes } from './classes.ts';
import styles from './layout.module.css';

interface Children {
  children: ReactNode;
}

export function Stack({ children }: Children): ReactNode {
  return <div className={styles.stack}>{children}</div>;
}

export function Inline({ children, end }: Children & { end?: boolean }): ReactNode {
  return <div className={classes(styles.inline, end && styles.end)}>{children}</div>;
}

export function Muted({ children }: Children): ReactNode {
  return <p className={styles.muted}>{children}</p>;
}

/** For screen readers alone. */
export function ScreenReaderOnly({ children }: Children): ReactNode {
  return <span className={styles.spoken}>{children}</span>;
}

/** The strip at the top of a pane. */
export function Bar({ children }: Children): ReactNode {
  return <header className={styles.bar}>{children}</header>;
}

export function Spacer(): ReactNode {
  return <span className={styles.spacer} />;
}
