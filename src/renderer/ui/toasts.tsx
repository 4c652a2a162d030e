import { CircleAlert, X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { LIMITS } from '../../shared/limits.ts';
import { useSession } from '../core/session.ts';
import { useStore } from '../core/store.ts';
import { Button } from './button.tsx';
import { Keys } from './keys.tsx';
import styles from './toasts.module.css';

/** The outcome of the latest action. An error stays until it is dismissed or replaced. */
export function Toasts(): ReactNode {
  const session = useSession();
  const toast = useStore(session.toast);
  useEffect(() => {
    if (toast?.tone !== 'plain') return undefined;
    const timer = setTimeout(() => session.toast.set(null), LIMITS.undoMs);
    return () => clearTimeout(timer);
  }, [session, toast]);

  return (
    // The attribute keeps it readable and clickable above an open dialog.
    <output className={styles.region} aria-label="Latest action" data-react-aria-top-layer>
      {toast && (
        <span className={styles.toast}>
          {toast.tone === 'error' && <CircleAlert className={styles.error} />}
          <span className={styles.text}>{toast.text}</span>
          {toast.canUndo && (
            <Button variant="quiet" className={styles.undo} onPress={() => void session.undo()}>
              Undo <Keys command="app.undo" />
            </Button>
          )}
          <Button variant="quiet" icon={X} aria-label="Dismiss" onPress={() => session.toast.set(null)} />
        </span>
      )}
    </output>
  );
}
