import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Dialog as AriaDialog, Heading } from 'react-aria-components/Dialog';
import { Modal, ModalOverlay } from 'react-aria-components/Modal';
import { useUi } from '../core/ui-controller.ts';
import { Button } from './button.tsx';
import { classes } from './classes.ts';
import styles from './dialog.module.css';
import { Actions, Form, Submit, type Values } from './form.tsx';

interface SheetProps {
  wide?: boolean | undefined;
  /** A click outside does not close the dialog, since that would lose its content. */
  sticky?: boolean | undefined;
  /** It stands along the edge of the window, at full height. */
  side?: boolean | undefined;
  children: ReactNode;
}

/** The modal frame of every dialog. Show one with `ui.open`. */
export function Sheet({ wide, sticky, side, children }: SheetProps): ReactNode {
  const ui = useUi();
  return (
    <ModalOverlay
      className={classes(styles.overlay, side && styles.side)}
      isOpen
      isDismissable={!sticky}
      onOpenChange={ui.close}
    >
      <Modal className={classes(styles.sheet, wide && styles.wide)}>{children}</Modal>
    </ModalOverlay>
  );
}

export function Dialog({ title, children, ...sheet }: SheetProps & { title: string }): ReactNode {
  const ui = useUi();
  return (
    <Sheet {...sheet}>
      <AriaDialog className={styles.dialog}>
        <div className={styles.heading}>
          <Heading slot="title">{title}</Heading>
          <Button variant="quiet" icon={X} aria-label="Close" onPress={ui.close} />
        </div>
        {window.intray.device?.notice}
        {children}
      </AriaDialog>
    </Sheet>
  );
}

interface FormDialogProps {
  title: string;
  /** The submit button's label. */
  action: string;
  danger?: boolean;
  /** The dialog has no fields, so its button gets the focus. */
  confirms?: boolean;
  done?: string;
  /** After this succeeds the dialog closes, unless it opened another dialog. */
  onSubmit: (values: Values) => unknown;
  children: ReactNode;
}

export function FormDialog({
  title,
  action,
  danger,
  confirms,
  done,
  onSubmit,
  children,
}: FormDialogProps): ReactNode {
  const ui = useUi();
  async function submit(values: Values): Promise<void> {
    const shown = ui.dialog.get();
    ui.undoHistory.record(null);
    await onSubmit(values);
    if (ui.dialog.get() === shown) ui.close();
  }
  return (
    <Dialog title={title} sticky={!confirms}>
      <Form onSubmit={submit} done={done}>
        {children}
        <div className={styles.footer}>
          <Actions end>
            <Button onPress={ui.close}>Cancel</Button>
            <Submit variant={danger ? 'danger' : 'primary'} autoFocus={confirms}>
              {action}
            </Submit>
          </Actions>
        </div>
      </Form>
    </Dialog>
  );
}
