import type { ReactNode } from 'react';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { BareSelect, Form, SaveAction, TextField } from '../../ui/form.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';
import { Switch } from '../../ui/switch.tsx';
import { Toggle } from './toggle.tsx';
import { QuietHoursSetting } from './quiet-hours.tsx';
import type { SectionProps } from './sections.ts';

export function General({ settings, status }: SectionProps): ReactNode {
  const ui = useUi();
  const desktop = useApi('desktop.info', {});
  const away = useApi('outOfOffice.get', {})?.note;

  async function installCli(): Promise<void> {
    const { path, advice } = await call('desktop.installCli', {});
    if (!advice) return ui.say(`Installed as ${path}`);
    ui.open(
      <Dialog title="The command is installed">
        <p>
          It is at <code>{path}</code>. {advice}
        </p>
      </Dialog>,
    );
  }

  return (
    <>
      <Section title="General" leads>
        <Card>
          <Setting title="Theme">
            <BareSelect
              aria-label="Theme"
              options={{ system: 'Same as the system', light: 'Light', dark: 'Dark' }}
              value={settings.theme}
              onChange={(theme) => ui.act(() => call('settings.set', { theme }))}
            />
          </Setting>
          <Toggle
            name="notifications"
            title="Notifications"
            about="For new tasks and answers. Requests never raise one."
          />
          <QuietHoursSetting setting={settings.quietHours} />
          <Setting
            title="Away"
            about={
              away
                ? `Until ${away.date}.`
                : 'Tells callers when you will be back, and keeps their tasks from expiring.'
            }
          >
            {away && <CommandButton command="app.back">Turn off</CommandButton>}
            <CommandButton command="app.away">{away ? 'Change' : 'Set date'}</CommandButton>
          </Setting>
          <Setting
            title="Start at login"
            about="Intray waits in the tray, so your address works whenever you are logged in."
          >
            <Switch
              label="Start at login"
              on={desktop?.startsAtLogin ?? false}
              onChange={(on) => ui.act(() => call('desktop.startAtLogin', { on }))}
            />
          </Setting>
          {desktop?.canInstallCli && (
            <Setting title="Command line" about="Puts the intray command on your path.">
              <Button onPress={() => void ui.attempt(installCli)}>Install</Button>
            </Setting>
          )}
          <Setting title="Keyboard shortcuts" about="Everything here can be done without the mouse.">
            <CommandButton command="app.help" showsKeys>
              Show
            </CommandButton>
          </Setting>
        </Card>
      </Section>
      <Section title={`Intray ${status.version}`}>
        <Card>
          <Setting title="Data folder" about={status.home}>
            <Button onPress={() => ui.copy(status.home, 'Path')}>Copy path</Button>
          </Setting>
          <Form
            done="Saved"
            onSubmit={(values) => call('settings.set', { updateFeed: values.text('updateFeed') || null })}
          >
            <TextField
              name="updateFeed"
              label="Update feed"
              placeholder="Off"
              hint="Where the installed app looks for new versions."
              defaultValue={settings.updateFeed ?? ''}
            />
            <SaveAction />
          </Form>
        </Card>
      </Section>
    </>
  );
}
