import { Download, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { call } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { IconButton } from '../../ui/button.tsx';
import { Progress } from '../../ui/status.tsx';
import styles from './entry.module.css';

interface SaveFileProps {
  address: { id: string; file: number };
  name: string;
  size: number;
}

/** The button that saves a task's file. Meanwhile it shows the progress, and stops the save. */
export function SaveFile({ address, name, size }: SaveFileProps): ReactNode {
  const ui = useUi();
  const { file } = address;
  const [done, setDone] = useState<number | null>(null);
  useEffect(
    () =>
      window.intray.listen((event) => {
        if (event.type === 'saving' && event.file === file) setDone(event.done);
      }),
    [file],
  );

  async function save(): Promise<void> {
    const path = await call('desktop.saveFile', address);
    if (path) ui.say(`Saved to ${path}`);
  }

  const isSaving = done !== null;
  return (
    <>
      {isSaving && (
        <span className={styles.saving}>
          <Progress label={`Saving ${name}`} done={done} total={size} />
        </span>
      )}
      <IconButton
        icon={isSaving ? X : Download}
        label={`${isSaving ? 'Stop saving' : 'Save'} ${name}`}
        onPress={() => void ui.attempt(isSaving ? () => call('desktop.cancelSave', { file }) : save)}
      />
    </>
  );
}
