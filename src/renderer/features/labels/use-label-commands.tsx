import type { ReactNode } from 'react';
import type { Label } from '../../../contract/labels.ts';
import { call, useApi } from '../../core/api.ts';
import { useAtom } from '../../core/atom.ts';
import { counted } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';

function RenameLabel({ label: { name } }: { label: Label }): ReactNode {
  const ui = useUi();
  return (
    <FormDialog
      title="Rename this label"
      action="Rename"
      onSubmit={async (values) => {
        const renamed = await call('labels.rename', { name, to: values.text('to') });
        ui.show({ filter: { label: renamed.name } });
      }}
    >
      <TextField
        name="to"
        label="Name"
        hint="Rules and saved searches follow the new name."
        defaultValue={name}
        required
        autoFocus
      />
    </FormDialog>
  );
}

function DeleteLabel({ label: { name, tasks } }: { label: Label }): ReactNode {
  const ui = useUi();
  return (
    <FormDialog
      title={`Delete the label “${name}”?`}
      action="Delete"
      danger
      confirms
      done="The label is deleted"
      onSubmit={() => call('labels.delete', { name }).then(() => ui.go('waiting'))}
    >
      <Muted>
        It comes off {counted(tasks, 'task')}, and this cannot be undone. No task is deleted. A rule that adds
        the label will make it again.
      </Muted>
    </FormDialog>
  );
}

/** The commands that act on the label whose list is open. */
export function useLabelCommands(): void {
  const ui = useUi();
  const shown = useAtom(ui.view, (view) => view.filter.label);
  const label = useApi('labels.list', {}, shown !== undefined)?.find(({ name }) => name === shown);
  useCommands({
    'label.rename': label && (() => ui.open(<RenameLabel label={label} />)),
    'label.delete': label && (() => ui.open(<DeleteLabel label={label} />)),
  });
}
