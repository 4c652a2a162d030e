import type { ReactNode } from 'react';
import { Link } from 'react-aria-components/Link';
import { call } from '../core/api.ts';
import { useUi } from '../core/ui-controller.ts';
import { Code } from './code.tsx';
import { FormDialog } from './dialog.tsx';
import styles from './link.module.css';

const OPENABLE = new Set(['http:', 'https:', 'mailto:']);

/** A sender's link. It has no `href`, so it opens only after the owner confirms. An unsupported URL is shown as text. */
export function SafeLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  const ui = useUi();
  const url = URL.parse(href);
  if (!url || !OPENABLE.has(url.protocol)) return children;
  const confirmation = (
    <FormDialog
      title="Open this link?"
      action="Open"
      confirms
      onSubmit={() => call('desktop.openLink', { url: url.href })}
    >
      <p>
        It leads to <strong className={styles.host}>{url.host || url.pathname}</strong>
      </p>
      <Code what="Link" text={url.href} />
    </FormDialog>
  );
  return (
    <Link className={styles.link} onPress={() => ui.open(confirmation)}>
      <span title={url.host || url.href}>{children}</span>
    </Link>
  );
}
