import { type ReactNode, useState } from 'react';
import type { Agent, DeletionPreview } from '../../../contract/agents.ts';
import { deletionEffects } from '../../../shared/agent-deletion-text.ts';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Checkbox } from '../../ui/form.tsx';
import { Setting } from '../../ui/page.tsx';
import styles from './delete-agent.module.css';

function Confirm({ preview }: { preview: DeletionPreview }): ReactNode {
  const [isErasing, setErasing] = useState(false);
  const { id, slug, tasks, notesFolder, through } = preview;
  return (
    <FormDialog
      title={`Delete the agent ${slug}?`}
      action={isErasing ? 'Delete and erase' : 'Delete'}
      danger
      done={`${slug} is deleted`}
      onSubmit={() => call('agents.delete', { agent: id, eraseThrough: isErasing ? through : undefined })}
    >
      <ul className={styles.effects} aria-live="polite">
        {deletionEffects(preview, isErasing).map((effect) => (
          <li key={effect}>{effect}</li>
        ))}
        <li>This cannot be undone.</li>
      </ul>
      {(tasks > 0 || notesFolder !== null) && (
        <Checkbox
          label={notesFolder === null ? 'Erase its mail too' : 'Erase its mail and notes too'}
          checked={isErasing}
          onChange={({ target }) => setErasing(target.checked)}
        />
      )}
    </FormDialog>
  );
}

export function DeleteAgent({ agent }: { agent: Agent }): ReactNode {
  const ui = useUi();
  if ((useApi('agents.list', {})?.length ?? 0) < 2) return null;
  const ask = (): void =>
    ui.act(async () =>
      ui.open(<Confirm preview={await call('agents.previewDeletion', { agent: agent.id })} />),
    );
  return (
    <Setting
      title="Delete this agent"
      about="Its address closes and its contacts are removed. You can keep its mail."
    >
      <Button onPress={ask}>Delete…</Button>
    </Setting>
  );
}
