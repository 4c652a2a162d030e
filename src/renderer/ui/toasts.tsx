import { CircleAlert, X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { LIMITS } from '../../shared/limits.ts';
import { useUi } from '../core/ui-controller.ts';
import { useAtom } from '../core/atom.ts';
import { isNarrow } from '../core/viewport.ts';
import { Button } from './button.tsx';
import { classes } from './classes.ts';
import { Keys } from './keys.tsx';
import styles from './toasts.module.css';

/** The result of the latest action. An error stays until it is dismissed or replaced. */
export function Toasts(): ReactNode {
  const ui = useUi();
  const toast = useAtom(ui.toast);
  const taskId = toast?.taskId;
  const shownId = useAtom(ui.view, (view) => taskId && (view.reading || !isNarrow()) && view.taskId);
  const isReading = useAtom(ui.view, (view) => view.reading);
  useEffect(() => {
    if (toast?.tone !== 'plain') return undefined;
    const timer = setTimeout(() => ui.toast.set(null), LIMITS.undoMs);
    return () => clearTimeout(timer);
  }, [ui, toast]);

  return (
    // The attribute keeps it readable and clickable above an open dialog.
    <output
      className={classes(styles.region, isReading && styles.reading)}
      aria-label="Latest action"
      data-react-aria-top-layer
    >
      {toast && (
        <span className={styles.toast}>
          {toast.tone === 'error' && <CircleAlert className={styles.error} />}
          <span className={styles.text}>{toast.text}</span>
          {toast.canUndo && (
            <Button variant="quiet" className={styles.undo} onPress={() => void ui.undo()}>
              Undo <Keys command="app.undo" />
            </Button>
          )}
          {taskId && taskId !== shownId && (
            <Button
              variant="quiet"
              className={styles.undo}
              onPress={() => {
                ui.toast.set(null);
                ui.openTask(taskId);
              }}
            >
              Show
            </Button>
          )}
          <Button variant="quiet" icon={X} aria-label="Dismiss" onPress={() => ui.toast.set(null)} />
        </span>
      )}
    </output>
  );
}
