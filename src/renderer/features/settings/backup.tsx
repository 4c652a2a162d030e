import { type ReactNode, useEffect, useState } from 'react';
import type { OwnerEvent } from '../../../contract/events.ts';
import { formatBytes } from '../../../shared/limits.ts';
import { IntrayError } from '../../../shared/errors.ts';
import { call, useApi } from '../../core/api.ts';
import { counted } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import {
  Actions,
  Checkbox,
  FieldRow,
  Form,
  FormError,
  Submit,
  TextField,
  useIsBusy,
  type Values,
} from '../../ui/form.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';
import { Progress } from '../../ui/status.tsx';

type ProgressEvent = Extract<OwnerEvent, { type: 'progress' }>;

/** A progress bar that shows while the enclosing form is submitting. */
function JobProgress({ job }: { job: ProgressEvent['job'] }): ReactNode {
  const isBusy = useIsBusy();
  const [latest, setLatest] = useState<ProgressEvent>();
  useEffect(() => {
    const stop = window.intray.listen((event) => {
      if (isBusy && event.type === 'progress' && event.job === job) setLatest(event);
    });
    return () => {
      stop();
      setLatest(undefined);
    };
  }, [job, isBusy]);
  return latest && <Progress label={`Progress of the ${job}`} done={latest.done} total={latest.total} />;
}

function Restore({ path }: { path: string }): ReactNode {
  const tasks = useApi('tasks.counts', {})?.all ?? 0;
  const keys = useApi('keys.list', {})?.length ?? 0;
  const [wasRefused, setRefused] = useState(false);
  async function restore(values: Values): Promise<void> {
    await call('desktop.restore', {
      path,
      passphrase: values.exact('passphrase'),
      replace: values.has('replace'),
    }).catch((error: unknown) => {
      if (error instanceof IntrayError && error.code === 'conflict') setRefused(true);
      throw error;
    });
  }
  return (
    <FormDialog title="Restore from a backup" action="Restore" onSubmit={restore}>
      <Muted>{path}</Muted>
      <Muted>
        Your address, contacts and history move here. The computer that made the backup is then locked out of
        your relay.
      </Muted>
      <TextField name="passphrase" label="Passphrase" type="password" required autoFocus />
      {(tasks + keys > 0 || wasRefused) && (
        <Checkbox
          name="replace"
          label={`Replace the inbox on this computer, with its ${counted(tasks, 'task')} and ${counted(keys, 'key')}`}
          required
        />
      )}
      <JobProgress job="restore" />
    </FormDialog>
  );
}

export function RestoreButton(): ReactNode {
  const ui = useUi();
  async function choose(): Promise<void> {
    const path = await call('desktop.choosePath', { purpose: 'restore' });
    if (path) ui.open(<Restore path={path} />);
  }
  return <Button onPress={() => void ui.attempt(choose)}>Restore from a backup…</Button>;
}

export function Backup(): ReactNode {
  const ui = useUi();

  // The system's dialog has already asked before replacing a file.
  async function backUp(values: Values, form: HTMLFormElement): Promise<void> {
    const passphrase = values.exact('passphrase');
    if (passphrase !== values.exact('again')) throw new Error('The two passphrases differ.');
    const path = await call('desktop.choosePath', { purpose: 'backup' });
    if (!path) return;
    const { bytes } = await call('backup.write', { path, passphrase, overwrite: true });
    form.reset();
    ui.say(`Backed up ${formatBytes(bytes)} to ${path}`);
  }

  async function exportAll(): Promise<void> {
    const path = await call('desktop.choosePath', { purpose: 'export' });
    if (!path) return;
    const { tasks } = await call('export.all', { path, overwrite: true });
    ui.say(`Exported ${counted(tasks, 'task')} to ${path}`);
  }

  return (
    <>
      <Section
        title="Back up"
        leads
        about="One encrypted file with your address, contacts, history and files. Mail keeps arriving while it is written."
      >
        <Card>
          <Form onSubmit={backUp}>
            <FieldRow>
              <TextField
                name="passphrase"
                label="Passphrase"
                type="password"
                hint="Without it, nobody can open the file: not even you."
                required
              />
              <TextField name="again" label="The same again" type="password" required />
            </FieldRow>
            <JobProgress job="backup" />
            <Actions>
              <Submit>Back up…</Submit>
            </Actions>
          </Form>
        </Card>
      </Section>
      <Section title="Restore and export">
        <Card>
          <Setting title="Restore" about="Brings an inbox here from another computer.">
            <RestoreButton />
          </Setting>
          <Form onSubmit={exportAll}>
            <Setting title="Export" about="Every task as A2A JSON Lines, not encrypted.">
              <Submit variant="plain">Export…</Submit>
            </Setting>
            <JobProgress job="export" />
            <FormError />
          </Form>
        </Card>
      </Section>
    </>
  );
}
