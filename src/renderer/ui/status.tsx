import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { StatusLabel, Tone } from '../core/task-words.ts';
import { classes } from './classes.ts';
import styles from './status.module.css';

export function Badge({ label, tone }: StatusLabel): ReactNode {
  return <span className={classes(styles.badge, styles[tone])}>{label}</span>;
}

export function Light({ tone }: { tone: Tone }): ReactNode {
  return <span className={classes(styles.light, styles[tone])} />;
}

const ICONS = { neutral: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

interface CalloutProps {
  tone: Tone;
  icon?: LucideIcon;
  actions?: ReactNode;
  children: ReactNode;
}

export function Callout({ tone, icon: Icon = ICONS[tone], actions, children }: CalloutProps): ReactNode {
  return (
    <div className={classes(styles.callout, styles[tone])} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div className={styles.calloutText}>{children}</div>
      {actions && <div className={styles.calloutActions}>{actions}</div>}
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** What to do next. */
  advice: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, advice, children }: EmptyProps): ReactNode {
  return (
    <div className={styles.empty}>
      <Icon />
      <h2>{title}</h2>
      <p>{advice}</p>
      {children}
    </div>
  );
}

export function Progress({ label, done, total }: { label: string; done: number; total: number }): ReactNode {
  return <progress className={styles.progress} aria-label={label} value={done} max={Math.max(total, 1)} />;
}
