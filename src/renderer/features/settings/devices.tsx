import type { ReactNode } from 'react';
import type { Device } from '../../../contract/devices.ts';
import { call, useApi } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button, CommandButton } from '../../ui/button.tsx';
import { Actions, FieldRow, Form, SaveAction, Submit, TextField } from '../../ui/form.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';
import { Callout } from '../../ui/status.tsx';
import { Switch } from '../../ui/switch.tsx';
import { RevokeDevice } from './device-dialogs.tsx';
import type { SectionProps } from './sections.ts';
import { Toggle } from './toggle.tsx';

function DeviceCard({ device }: { device: Device }): ReactNode {
  const ui = useUi();
  const { id, name, lastUsedAt, expiresAt } = device;
  const about =
    expiresAt === null
      ? `Last used ${formatMoment(lastUsedAt!)}`
      : `Not paired yet. Its link works until ${formatMoment(expiresAt)}`;
  return (
    <Card>
      <Setting title={name} about={about}>
        <Button
          variant="quiet"
          aria-label={`Revoke ${name}`}
          onPress={() => ui.open(<RevokeDevice device={device} />)}
        >
          Revoke
        </Button>
      </Setting>
      {expiresAt === null && (
        <Setting
          title="Accept permission requests"
          about="Whoever holds it can let a coding agent run a command here."
        >
          <Switch
            label={`Accept permission requests on ${name}`}
            on={device.mayAcceptHooks}
            onChange={(mayAcceptHooks) => ui.act(() => call('devices.set', { id, mayAcceptHooks }))}
          />
        </Setting>
      )}
    </Card>
  );
}

function Serving({ settings: { webPort, webUrl } }: Pick<SectionProps, 'settings'>): ReactNode {
  return (
    <Section
      title="Where devices connect"
      about="The port is open to this computer alone. A phone needs HTTPS in front of it."
    >
      <Card>
        <Form
          key={webPort}
          done="Saved"
          onSubmit={(values) =>
            call('settings.set', { webPort: values.number('webPort'), webUrl: values.text('webUrl') || null })
          }
        >
          <FieldRow>
            <TextField
              name="webPort"
              label="Port"
              type="number"
              min={0}
              max={65_535}
              placeholder="Off"
              hint="Clear it to serve no device."
              defaultValue={webPort ?? ''}
            />
            <TextField
              name="webUrl"
              label="HTTPS address"
              placeholder="None"
              hint="From Tailscale, or a proxy such as Caddy."
              defaultValue={webUrl ?? ''}
            />
          </FieldRow>
          <SaveAction />
        </Form>
      </Card>
    </Section>
  );
}

function Pings({ settings: { pingUrl } }: Pick<SectionProps, 'settings'>): ReactNode {
  const ui = useUi();
  return (
    <Section
      title="Pings"
      about="Tell your phone that something waits, while you are away from this computer."
    >
      <Card>
        <Form
          done="Saved"
          onSubmit={(values) => call('settings.set', { pingUrl: values.text('pingUrl') || null })}
        >
          <TextField
            name="pingUrl"
            label="ntfy address"
            placeholder="Off"
            hint="Such as https://ntfy.sh/TOPIC. Anyone who guesses the topic can read it."
            defaultValue={pingUrl ?? ''}
          />
          <Actions>
            <Submit variant="plain">Save</Submit>
            {pingUrl && (
              <Button onPress={() => ui.act(() => call('pings.test', {}), 'Ping sent')}>Send a test</Button>
            )}
          </Actions>
        </Form>
        {pingUrl && (
          <Toggle
            name="pingDetails"
            title="Include the sender and subject"
            about="Whoever runs that address can read them."
          />
        )}
      </Card>
    </Section>
  );
}

export function Devices({ settings, status }: SectionProps): ReactNode {
  const devices = useApi('devices.list', {});
  return (
    <>
      <Section
        title="Devices"
        leads
        about="Read and answer in a browser, or on your phone."
        actions={<CommandButton command="app.pairDevice">Pair a device</CommandButton>}
      >
        {status.web?.problem && <Callout tone="bad">{status.web.problem}</Callout>}
        {devices?.map((device) => (
          <DeviceCard key={device.id} device={device} />
        ))}
      </Section>
      <Serving settings={settings} />
      <Pings settings={settings} />
    </>
  );
}
